---
- name: Load balancers
  slipway.cluster.hetzner_load_balancer:
    state: absent

- name: Placement groups
  slipway.cluster.hetzner_placement_groups:
    state: absent

- name: Firewall
  slipway.cluster.hetzner_firewall:
    state: absent

- name: Network
  slipway.cluster.hetzner_network:
    state: absent
