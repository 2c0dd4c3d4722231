---
requires_ansible: ">=2.19.0"
action_groups:
  cluster:
    - addons
    - cluster_bootstrap
    - cluster_info
    - cluster_record
    - hetzner_firewall
    - hetzner_load_balancer
    - hetzner_machine
    - hetzner_network
    - hetzner_placement_groups
    - kubeconfig
    - kubelet_csr
    - machine_pools
    - rke2_control_plane
    - talos_control_plane
