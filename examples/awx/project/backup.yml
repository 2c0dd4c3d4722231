---
- name: Slipway backup
  ansible.builtin.import_playbook: slipway.cluster.backup
