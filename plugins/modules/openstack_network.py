#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: openstack_network
short_description: The network, subnet and router of a cluster on OpenStack
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes them and repairs their drift, or finds yours by filters that must each match exactly one.
  - Finds the external network, and sweeps up ports and volumes whose server is gone.
  - Removal also revokes the application credential that was made for the cluster. What you brought is kept.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.openstack_network
"""

EXAMPLES = r"""
- name: Make a network with its own DNS servers
  slipway.cluster.openstack_network:
    name: lab
    openstack:
      network: {cidr: 10.8.0.0/24, dns_servers: [10.0.0.53]}
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
network_id:
  description: The network's ID.
  returned: success
  type: str
subnet_id:
  description: The subnet's ID.
  returned: success
  type: str
cidr:
  description: The subnet's range.
  returned: success
  type: str
mtu:
  description: The network's MTU.
  returned: success
  type: int
external_network_id:
  description: The external network's ID, if there is one.
  returned: success
  type: str
port_security:
  description: Whether the network filters its ports.
  returned: success
  type: bool
router_addresses:
  description: The addresses that the machines' outbound traffic comes from.
  returned: success
  type: list
  elements: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("openstack_network")
