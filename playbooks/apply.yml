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
      when: ansible_play_hosts_all | difference(ansible_play_hosts) | difference(ansible_play_batch) | length > 0 and slipway_serial is defined

    - name: Converge the cluster
      ansible.builtin.import_role:
        name: slipway.cluster.cluster
        rolespec_validate: false
