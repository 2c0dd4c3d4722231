---
- name: Take clusters' state to another store
  hosts: "{{ query('slipway.cluster.cluster_hosts', slipway_hosts | default('clusters')) }}"
  connection: local
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: Move the state
      slipway.cluster.cluster_move:
        to_namespace: "{{ slipway_to_namespace | default(omit) }}"
        to_kubeconfig: "{{ slipway_to_kubeconfig | default(omit) }}"
        to_dir: "{{ slipway_to_dir | default(omit) }}"
