---
- name: Replace the machines named in slipway_replace
  hosts: "{{ query('slipway.cluster.cluster_hosts', slipway_hosts | default('clusters')) }}"
  connection: local
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: Converge the clusters that they belong to
      ansible.builtin.include_role:
        name: slipway.cluster.cluster
        rolespec_validate: false
      when: >-
        inventory_hostname in
        query('slipway.cluster.machine_owners', ansible_play_hosts_all, machines=slipway_replace | default(''))
