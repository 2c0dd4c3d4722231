#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: hetzner_network
short_description: A cluster's private network on Hetzner Cloud
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes the network and its subnet, or checks the network that you brought.
  - Removal is refused while the cluster has servers, or something that is not ours is attached.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.hetzner_network
"""

EXAMPLES = r"""
- name: Make a network
  slipway.cluster.hetzner_network:
    name: lab
    hetzner:
      locations: [fsn1]
      network: {cidr: 10.8.0.0/16, subnet: 10.8.0.0/24}
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: The network's ID, or none if the cluster does without.
  returned: success
  type: raw
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("hetzner_network")
