#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: hetzner_machine
short_description: A single server beside a cluster's pools on Hetzner Cloud
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes a server in the cluster's network and behind its firewall, or starts it if it is stopped.
  - It is not healed or rolled, and is destroyed with the cluster. The machines of pools are refused.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.hetzner_machine
"""

EXAMPLES = r"""
- name: Make a jump host
  slipway.cluster.hetzner_machine:
    name: lab
    machine: lab-jump
    type: cx23
    image: debian-12
    hetzner:
      locations: [fsn1]
      ssh_keys: [ops]
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: The server's ID.
  returned: success
  type: str
provider_id:
  description: The provider ID that its Node would have.
  returned: success
  type: str
addresses:
  description: Its addresses, the private one first.
  returned: success
  type: list
  elements: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("hetzner_machine")
