---
# The infrastructure of a five-machine cluster, written with OpenStack's own collection. `-e state=absent` removes it.
# Use openstack.cloud 2.6: release 2.5 fails on openstacksdk 4.27.
- name: Build a cluster's infrastructure with openstack.cloud
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
    state: present
    groups_by_role: [baseline-control-plane, baseline-worker]
  tasks:
    - name: Create
      when: state == "present"
      block:
        - name: Create the network
          openstack.cloud.network:
            name: baseline

        - name: Create the subnet
          openstack.cloud.subnet:
            name: baseline
            network: baseline
            cidr: 10.6.0.0/24

        - name: Create the router
          openstack.cloud.router:
            name: baseline
            network: public
            interfaces: [baseline]

        - name: Create the security groups
          openstack.cloud.security_group:
            name: "{{ item }}"
          loop: "{{ groups_by_role }}"

        - name: Create their rules
          openstack.cloud.security_group_rule:
            security_group: "{{ item.0 }}"
            protocol: tcp
            port_range_min: "{{ item.1 }}"
            port_range_max: "{{ item.1 }}"
            remote_ip_prefix: 10.6.0.0/24
          loop: "{{ groups_by_role | product([2379, 2380, 6443, 9345, 10250]) }}"

        - name: Create the load balancer
          openstack.cloud.loadbalancer:
            name: baseline
            vip_subnet: baseline

        - name: Create its listener
          openstack.cloud.lb_listener:
            name: baseline
            load_balancer: baseline
            protocol: TCP
            protocol_port: 6443

        - name: Create its pool
          openstack.cloud.lb_pool:
            name: baseline
            listener: baseline
            protocol: TCP

        - name: Create its monitor
          openstack.cloud.lb_health_monitor:
            name: baseline
            pool: baseline
            type: TCP
            delay: 5
            health_monitor_timeout: 3
            max_retries: 1

        - name: Create the servers
          openstack.cloud.server:
            name: baseline-{{ item }}
            flavor: small
            image: tiny
            network: baseline
            security_groups: [baseline-worker]
            auto_ip: false
          loop: [1, 2, 3, 4, 5]

    - name: Remove
      when: state == "absent"
      block:
        - name: Remove the servers
          openstack.cloud.server:
            name: baseline-{{ item }}
            state: absent
          loop: [1, 2, 3, 4, 5]

        - name: Remove the load balancer
          openstack.cloud.loadbalancer:
            name: baseline
            state: absent

        - name: Remove the security groups
          openstack.cloud.security_group:
            name: "{{ item }}"
            state: absent
          loop: "{{ groups_by_role }}"

        - name: Remove the router
          openstack.cloud.router:
            name: baseline
            state: absent

        - name: Remove the network
          openstack.cloud.network:
            name: baseline
            state: absent
