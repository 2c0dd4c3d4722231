---
# A highly available RKE2 cluster on OpenStack. It needs OS_CLOUD or the OS_* variables.
clusters:
  hosts:
    demo:
      slipway_cloud: openstack
      slipway_distribution: rke2
      slipway_version: v1.34.3
      slipway_control_plane:
        replicas: 3
        type: medium
        image: ubuntu-24.04
      slipway_workers:
        general:
          replicas: 2
          type: medium
          image: ubuntu-24.04
