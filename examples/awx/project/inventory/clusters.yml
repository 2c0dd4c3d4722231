---
clusters:
  hosts:
    demo:
      slipway_cloud: hetzner
      slipway_distribution: rke2
      slipway_version: v1.34.3
      slipway_hetzner: {locations: [fsn1, nbg1, hel1]}
      slipway_control_plane: {replicas: 3, type: cx33, image: ubuntu-24.04}
      slipway_workers:
        general: {replicas: 2, type: cx33, image: ubuntu-24.04}
