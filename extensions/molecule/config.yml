---
# Shared by all scenarios, each of which is named after its example. They run on whatever cloud the environment names:
# source a sandbox's `env` first, or expect a bill.
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/../../../examples/${MOLECULE_SCENARIO_NAME}.yml
        - --extra-vars=slipway_confirm=demo
  playbooks:
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
    destroy: ../shared/destroy.yml
prerun: false
scenario:
  test_sequence: [converge, idempotence, verify, destroy]
