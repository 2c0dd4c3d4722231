---
- name: Network
  slipway.cluster.openstack_network:

- name: Security groups
  slipway.cluster.openstack_security_groups:

- name: Bastion
  slipway.cluster.openstack_bastion:

- name: Endpoint
  slipway.cluster.openstack_load_balancer:
