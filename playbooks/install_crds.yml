---
- name: Teach a Kubernetes API the kinds of Cluster API
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Create the definitions that are missing
      slipway.cluster.cluster_api_crds:
        kubeconfig: "{{ slipway_kubeconfig | default(lookup('ansible.builtin.env', 'KUBECONFIG')) | default(omit, true) }}"
