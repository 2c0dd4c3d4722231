---
# The infrastructure of a six-machine cluster, written with Hetzner's own collection.
# It installs no Kubernetes and checks no node, so it does less than Slipway's `apply`.
# Use hetzner.hcloud 7.2: release 5.4 reads a server's `datacenter`, which the API has dropped.
- name: Build a cluster's infrastructure with hetzner.hcloud
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
    cluster: baseline
    machines:
      - {name: control-plane-1, role: control-plane, location: fsn1}
      - {name: control-plane-2, role: control-plane, location: nbg1}
      - {name: control-plane-3, role: control-plane, location: hel1}
      - {name: worker-1, role: worker, location: fsn1}
      - {name: worker-2, role: worker, location: nbg1}
      - {name: worker-3, role: worker, location: hel1}
  tasks:
    - name: Create the network
      hetzner.hcloud.network:
        name: "{{ cluster }}"
        ip_range: 10.0.0.0/16
        labels: {cluster: "{{ cluster }}"}

    - name: Create the subnet
      hetzner.hcloud.subnetwork:
        network: "{{ cluster }}"
        type: cloud
        ip_range: 10.0.0.0/24
        network_zone: eu-central

    - name: Create the firewall
      hetzner.hcloud.firewall:
        name: "{{ cluster }}"
        labels: {cluster: "{{ cluster }}"}
        rules:
          - {direction: in, protocol: icmp, source_ips: [0.0.0.0/0]}

    - name: Create the placement group
      hetzner.hcloud.placement_group:
        name: "{{ cluster }}"
        type: spread
        labels: {cluster: "{{ cluster }}"}

    - name: Create the load balancer
      hetzner.hcloud.load_balancer:
        name: "{{ cluster }}"
        load_balancer_type: lb11
        location: fsn1
        labels: {cluster: "{{ cluster }}"}

    - name: Attach the load balancer to the network
      hetzner.hcloud.load_balancer_network:
        load_balancer: "{{ cluster }}"
        network: "{{ cluster }}"

    - name: Forward the API server's and the supervisor's ports
      hetzner.hcloud.load_balancer_service:
        load_balancer: "{{ cluster }}"
        protocol: tcp
        listen_port: "{{ item }}"
        destination_port: "{{ item }}"
      loop: [6443, 9345]

    - name: Target the control plane
      hetzner.hcloud.load_balancer_target:
        load_balancer: "{{ cluster }}"
        type: label_selector
        label_selector: cluster={{ cluster }},role=control-plane
        use_private_ip: true

    - name: Create the servers
      hetzner.hcloud.server:
        name: "{{ cluster }}-{{ item.name }}"
        server_type: cx23
        image: ubuntu-24.04
        location: "{{ item.location }}"
        ssh_keys: [demo]
        firewalls: ["{{ cluster }}"]
        placement_group: "{{ cluster }}"
        private_networks: ["{{ cluster }}"]
        labels: {cluster: "{{ cluster }}", role: "{{ item.role }}"}
      loop: "{{ machines }}"
      loop_control:
        label: "{{ item.name }}"
