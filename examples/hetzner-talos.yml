---
# A highly available Talos cluster on Hetzner Cloud. It needs HCLOUD_TOKEN, talosctl, and a Talos snapshot in the
# project (docs/talos.md).
clusters:
  hosts:
    demo:
      slipway_cloud: hetzner
      slipway_distribution: talos
      slipway_version: v1.34.3
      slipway_hetzner:
        locations: [fsn1, nbg1, hel1]
      slipway_control_plane:
        replicas: 3
        type: cx33
        image: talos-v1.12
      slipway_workers:
        general:
          replicas: 2
          type: cx33
          image: talos-v1.12
