---
# A highly available Talos cluster on OpenStack. It needs OS_CLOUD or the OS_* variables,
# talosctl, and Talos's OpenStack image in Glance (docs/openstack.md).
clusters:
  hosts:
    demo:
      slipway_cloud: openstack
      slipway_distribution: talos
      slipway_version: v1.34.3
      slipway_control_plane:
        replicas: 3
        type: medium
        image: talos-v1.12
      slipway_workers:
        general:
          replicas: 2
          type: medium
          image: talos-v1.12
