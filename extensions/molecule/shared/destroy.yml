---
- name: Destroy
  ansible.builtin.import_playbook: slipway.cluster.destroy
