---
- name: Slipway restore
  ansible.builtin.import_playbook: slipway.cluster.restore
