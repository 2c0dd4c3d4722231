---
- name: Heal, roll and scale the worker pools
  slipway.cluster.machine_pools:

- name: Review kubelet certificate requests
  slipway.cluster.kubelet_csr:
