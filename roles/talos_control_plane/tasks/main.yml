---
- name: Kubeconfig
  slipway.cluster.kubeconfig:

- name: Heal, roll and scale the control plane
  slipway.cluster.talos_control_plane:
  register: __slipway_control_plane
