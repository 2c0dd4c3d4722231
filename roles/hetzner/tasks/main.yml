---
- name: Network
  slipway.cluster.hetzner_network:

- name: Load balancer
  slipway.cluster.hetzner_load_balancer:

- name: Firewall
  slipway.cluster.hetzner_firewall:

- name: Placement groups
  slipway.cluster.hetzner_placement_groups:
