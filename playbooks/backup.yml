---
- name: Back clusters up
  hosts: "{{ query('slipway.cluster.cluster_hosts', slipway_hosts | default('clusters')) }}"
  connection: local
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: Back up
      slipway.cluster.cluster_backup:
        list_only: "{{ slipway_list | default(omit) }}"
