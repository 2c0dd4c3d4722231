---
# A highly available Talos cluster on STACKIT. It needs STACKIT_SERVICE_ACCOUNT_KEY_PATH, STACKIT_PROJECT_ID,
# STACKIT_REGION, talosctl, and Talos's OpenStack image in the project (docs/stackit.md).
clusters:
  hosts:
    demo:
      slipway_cloud: stackit
      slipway_distribution: talos
      slipway_version: v1.34.3
      slipway_control_plane:
        replicas: 3
        type: c2i.4
        image: talos-v1.12
      slipway_workers:
        general:
          replicas: 2
          type: c2i.4
          image: talos-v1.12
