---
- name: Check the confirmation and lock the cluster
  slipway.cluster.cluster_record:
    state: absent
    stage: begin
  register: __slipway_record

- name: Destroy
  when: __slipway_record.exists
  block:
    - name: All machines, at once
      slipway.cluster.cluster_bootstrap:
        state: absent

    - name: Infrastructure
      ansible.builtin.include_role:
        name: slipway.cluster.{{ __slipway_record.cloud }}
        tasks_from: destroy

    - name: State
      slipway.cluster.cluster_record:
        state: absent
        stage: end

  always:
    - name: Unlock
      slipway.cluster.cluster_record:
        state: absent
        stage: release
