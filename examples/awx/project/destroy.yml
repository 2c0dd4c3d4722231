---
- name: Slipway destroy
  ansible.builtin.import_playbook: slipway.cluster.destroy
