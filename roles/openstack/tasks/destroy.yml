---
- name: Bastion
  slipway.cluster.openstack_bastion:
    state: absent

- name: Endpoint
  slipway.cluster.openstack_load_balancer:
    state: absent

- name: Security groups
  slipway.cluster.openstack_security_groups:
    state: absent

- name: Network
  slipway.cluster.openstack_network:
    state: absent
