#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: openstack_load_balancer
short_description: The endpoint of a cluster's API on OpenStack
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes an Octavia load balancer, a floating IP or both, or reserves a fixed address, and records the endpoint.
  - It does not wait for a new load balancer to be built. Members are set by the control plane's module.
  - Removal also deletes the load balancers of the cluster's Services. A floating IP that you brought is kept.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.openstack_load_balancer
"""

EXAMPLES = r"""
- name: Serve the API to one office
  slipway.cluster.openstack_load_balancer:
    name: lab
    distribution: rke2
    openstack:
      api: {allowed_cidrs: [203.0.113.0/24]}
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: The load balancer's ID, if there is one.
  returned: success
  type: str
address:
  description: The address that leads to the API, unless the endpoint is your own.
  returned: success
  type: str
endpoint:
  description: The URL of the cluster's API.
  returned: success
  type: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("openstack_load_balancer")
