#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: stackit_network
short_description: A cluster's network on STACKIT
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes the network and keeps its name servers as defined, or checks the network that you brought.
  - Removal is refused while the cluster has servers, or something that is not ours is attached.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.stackit_network
"""

EXAMPLES = r"""
- name: Make a network
  slipway.cluster.stackit_network:
    name: lab
    stackit:
      region: eu01
      network: {cidr: 10.8.0.0/24}
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: The network's ID.
  returned: success
  type: str
cidr:
  description: Its IPv4 range.
  returned: success
  type: str
egress:
  description: The public address that its machines' traffic comes from.
  returned: success
  type: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("stackit_network")
