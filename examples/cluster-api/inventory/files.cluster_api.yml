---
# ansible-playbook -i examples/cluster-api/inventory slipway.cluster.apply
plugin: slipway.cluster.cluster_api
manifests: [../manifests]
environment: [HCLOUD_TOKEN]
