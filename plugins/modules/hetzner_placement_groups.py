#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: hetzner_placement_groups
short_description: The placement groups of a cluster's pools on Hetzner Cloud
version_added: 0.1.0
author: Slipway maintainers
description:
  - Keeps one group for each ten replicas of a pool, and removes empty groups that are no longer needed.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.hetzner_placement_groups
"""

EXAMPLES = r"""
- name: Make the groups, as the host's slipway_* variables define it
  slipway.cluster.hetzner_placement_groups:
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
names:
  description: The groups that the pools need.
  returned: success
  type: list
  elements: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("hetzner_placement_groups")
