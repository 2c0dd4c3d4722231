#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: machine_pools
short_description: Heal, roll and scale a cluster's worker pools
version_added: 0.1.0
author: Slipway maintainers
description:
  - Keeps each pool within its surge and availability limits, and drains a machine before it goes.
  - With O(state=absent), deletes all workers without draining them.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.machine_pools
"""

EXAMPLES = r"""
- name: Converge the workers, as the host's slipway_* variables define it
  slipway.cluster.machine_pools:
"""

RETURN = r"""
cost:
  description: The whole cluster's monthly cost before VAT, as C(currency), C(now), C(after) and the C(items) of that.
  returned: in check mode, on Hetzner
  type: dict
notes:
  description: The cost as text.
  returned: in check mode, on Hetzner
  type: list
  elements: str
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
unfinished:
  description: What it was still waiting for. Outside a run that M(slipway.cluster.cluster_record) began, this fails it.
  returned: success
  type: list
  elements: str
replicas:
  description: By pool, the counts C(desired), C(replicas), C(ready), C(updated) and C(unavailable).
  returned: success
  type: dict
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("machine_pools")
