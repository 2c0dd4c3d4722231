---
# The resources of baseline/openstack.yml, with Slipway's modules. Nothing boots on the lab, so `apply` could not
# finish there; it would also create the five servers at the same time, where this loop waits for each.
- name: Build a cluster's infrastructure with Slipway
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    slipway_name: bench
    slipway_cloud: openstack
    slipway_distribution: rke2
    slipway_version: v1.34.3
    slipway_control_plane: {replicas: 3, type: small, image: tiny}
  tasks:
    - name: Check the definition and lock the cluster
      slipway.cluster.cluster_record:
        stage: begin

    - name: Infrastructure
      ansible.builtin.import_role:
        name: slipway.cluster.openstack
        rolespec_validate: false

    - name: Servers
      slipway.cluster.openstack_machine:
        machine: bench-{{ item }}
        type: small
        image: tiny
      loop: [1, 2, 3, 4, 5]

    - name: Unlock
      slipway.cluster.cluster_record:
        stage: release
