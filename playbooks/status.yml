---
- name: Describe clusters
  hosts: "{{ query('slipway.cluster.cluster_hosts', slipway_hosts | default('clusters')) }}"
  connection: local
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: Look at the cluster
      slipway.cluster.cluster_info:
        show: true
