---
- name: Slipway reconcile
  ansible.builtin.import_playbook: slipway.cluster.reconcile
