---
- name: Apply
  ansible.builtin.import_playbook: slipway.cluster.apply
