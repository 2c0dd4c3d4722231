---
- name: Keep clusters as they are defined
  hosts: all
  # The source sees to it that a cluster has one run at a time.
  execution_strategy: parallel
  sources:
    - slipway.cluster.clusters:
        inventory: "{{ SLIPWAY_INVENTORY }}"
        hosts: "{{ SLIPWAY_HOSTS | default(none) }}"
        resync: "{{ SLIPWAY_RESYNC | default(none) }}"
        max_rollouts: "{{ SLIPWAY_MAX_ROLLOUTS | default(none) }}"
        max_runs: "{{ SLIPWAY_MAX_RUNS | default(none) }}"
        run_deadline: "{{ SLIPWAY_RUN_DEADLINE | default(none) }}"
        settle: "{{ SLIPWAY_SETTLE | default(none) }}"
        metrics_port: "{{ SLIPWAY_METRICS_PORT | default(none) }}"
        metrics_address: "{{ SLIPWAY_METRICS_ADDRESS | default(none) }}"
  rules:
    - name: Reconcile a cluster
      condition: event.slipway.run is defined
      action:
        run_playbook:
          name: slipway.cluster.reconcile
          extra_vars:
            # Without tojson, a host named 1.10 would arrive as a number.
            slipway_hosts: "{{ event.slipway.host | tojson }}"
            slipway_hold_rollouts: "{{ event.slipway.hold_rollouts }}"
            __slipway_destroy: "{{ event.slipway.destroy }}"
            __slipway_run: "{{ event.slipway.run }}"
            # The run gets a copy of the inventory, but relative paths start at the original.
            inventory_dir: "{{ event.slipway.folder }}"
