---
- name: Verify
  hosts: clusters
  gather_facts: false
  tasks:
    - name: Look at the cluster
      slipway.cluster.cluster_info:
      register: cluster

    - name: It has five Ready machines and three healthy members
      ansible.builtin.assert:
        that:
          - cluster.ready
          - cluster.machines | map(attribute='state') == ['Ready'] * 5
          - cluster.members | map(attribute='health') == ['healthy'] * 3
