---
requires_ansible: ">=2.19.0"
action_groups:
  cluster:
    - addons
    - cluster_bootstrap
    - cluster_info
    - cluster_move
    - cluster_record
    - hetzner_firewall
    - hetzner_load_balancer
    - hetzner_machine
    - hetzner_network
    - hetzner_placement_groups
    - kubeconfig
    - kubelet_csr
    - machine_pools
    - openstack_bastion
    - openstack_load_balancer
    - openstack_machine
    - openstack_network
    - openstack_security_groups
    - rke2_control_plane
    - run_receipt
    - stackit_bastion
    - stackit_load_balancer
    - stackit_machine
    - stackit_network
    - stackit_security_groups
    - talos_control_plane
