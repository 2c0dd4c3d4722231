---
- name: Bring clusters to their definitions
  hosts: "{{ query('slipway.cluster.cluster_hosts', slipway_hosts | default('clusters')) }}"
  connection: local
  gather_facts: false
  strategy: host_pinned
  serial: "{{ slipway_serial | default(0) }}"
  tasks:
    - name: Stop after a batch in which a cluster failed
      ansible.builtin.meta: end_host
      when:
        - slipway_serial is defined
        - ansible_play_hosts_all | difference(ansible_play_hosts) | length > 0

    - name: Converge the cluster
      ansible.builtin.import_role:
        name: slipway.cluster.cluster
        rolespec_validate: false
