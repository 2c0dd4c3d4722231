#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: stackit_load_balancer
short_description: The load balancer of a cluster's API on STACKIT
version_added: 0.1.0
author: Slipway maintainers
description:
  - Reserves a public IP, keeps the plan, listeners and allowed ranges as defined, and records the cluster's endpoint.
  - A lost load balancer is made again on the same address. Its targets are set by the control plane's module.
  - Removal also deletes the load balancers of the cluster's Services, but never a public IP that you brought.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.stackit_load_balancer
"""

EXAMPLES = r"""
- name: Serve the API to the office only
  slipway.cluster.stackit_load_balancer:
    name: lab
    distribution: rke2
    stackit:
      load_balancer:
        allowed_cidrs: [198.51.100.0/24]
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: The load balancer's name, which is its ID.
  returned: success
  type: str
address:
  description: Its public IPv4 address.
  returned: success
  type: str
endpoint:
  description: The URL of the cluster's API.
  returned: success
  type: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("stackit_load_balancer")
