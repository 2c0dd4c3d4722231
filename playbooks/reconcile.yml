---
- name: Move clusters towards their definitions, without waiting long
  hosts: "{{ query('slipway.cluster.cluster_hosts', slipway_hosts | default('clusters')) }}"
  connection: local
  gather_facts: false
  strategy: host_pinned
  vars:
    slipway_timeout: 45
    __slipway_must_finish: false
  tasks:
    - name: Converge the cluster
      ansible.builtin.import_role:
        name: slipway.cluster.cluster
        rolespec_validate: false
