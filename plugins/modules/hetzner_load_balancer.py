#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: hetzner_load_balancer
short_description: The load balancer of a cluster's API on Hetzner Cloud
version_added: 0.1.0
author: Slipway maintainers
description:
  - Keeps its type, algorithm, services and delete protection as defined, and records the cluster's endpoint.
  - Its targets are set by the control plane's module.
  - Removal also deletes the load balancers of the cluster's Services. One that you brought only loses the services
    that were added to it.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.hetzner_load_balancer
"""

EXAMPLES = r"""
- name: Serve the API on port 443
  slipway.cluster.hetzner_load_balancer:
    name: lab
    distribution: rke2
    endpoint: {port: 443}
    hetzner:
      locations: [fsn1]
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: The load balancer's ID.
  returned: success
  type: raw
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
    run_module("hetzner_load_balancer")
