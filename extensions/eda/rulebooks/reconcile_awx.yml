---
- name: Keep clusters as they are defined, by jobs in AWX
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
        run_job_template:
          name: "{{ SLIPWAY_JOB_TEMPLATE | default('Slipway reconcile') }}"
          organization: "{{ SLIPWAY_ORGANIZATION | default('Default') }}"
          job_args:
            extra_vars:
              # This keeps the job to one cluster if the template drops the limit.
              # Without tojson here, and the comma on its way through AWX, a host named 1.10 would become a number.
              slipway_hosts: "{{ (event.slipway.host ~ ',') | tojson }}"
              slipway_hold_rollouts: "{{ event.slipway.hold_rollouts }}"
              __slipway_destroy: "{{ event.slipway.destroy }}"
              __slipway_run: "{{ event.slipway.run }}"
