#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: run_receipt
short_description: Tell the event source that a run has ended
version_added: 0.1.0
author: Slipway maintainers
description:
  - Leaves a run's ID and outcome in the state store, where the event source C(slipway.cluster.clusters) waits for it.
  - The C(reconcile) playbook does this. A playbook of your own that a rulebook starts must do it last, also on failure.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.run_receipt
"""

EXAMPLES = r"""
- name: Let the loop know
  slipway.cluster.run_receipt:
    run: "{{ ansible_eda.event.slipway.run }}"
"""

RETURN = r"""
changes:
  description: Always empty, as a receipt is no change to the cluster.
  returned: success
  type: list
  elements: dict
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("run_receipt")
