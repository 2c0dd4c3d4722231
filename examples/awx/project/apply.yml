---
- name: Slipway apply
  ansible.builtin.import_playbook: slipway.cluster.apply
