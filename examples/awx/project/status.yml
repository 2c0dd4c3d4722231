---
- name: Slipway status
  ansible.builtin.import_playbook: slipway.cluster.status
