---
- name: Bastion
  slipway.cluster.stackit_bastion:
    state: absent

- name: Load balancer
  slipway.cluster.stackit_load_balancer:
    state: absent

- name: Security groups
  slipway.cluster.stackit_security_groups:
    state: absent

- name: Network
  slipway.cluster.stackit_network:
    state: absent
