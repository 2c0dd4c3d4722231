---
# A highly available RKE2 cluster on STACKIT. It needs STACKIT_SERVICE_ACCOUNT_KEY_PATH, STACKIT_PROJECT_ID and
# STACKIT_REGION. On the real cloud, name one of your project's images, or give its ID (docs/stackit.md).
clusters:
  hosts:
    demo:
      slipway_cloud: stackit
      slipway_distribution: rke2
      slipway_version: v1.34.3
      slipway_control_plane:
        replicas: 3
        type: c2i.4
        image: ubuntu-24.04
      slipway_workers:
        general:
          replicas: 2
          type: c2i.4
          image: ubuntu-24.04
