---
- name: Network
  slipway.cluster.stackit_network:

- name: Security groups
  slipway.cluster.stackit_security_groups:

- name: Load balancer
  slipway.cluster.stackit_load_balancer:

- name: Bastion
  slipway.cluster.stackit_bastion:
