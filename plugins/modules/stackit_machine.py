#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: stackit_machine
short_description: A single server beside a cluster's pools on STACKIT
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes a server in the cluster's network and the workers' security group, or starts it if it is stopped.
  - It is not healed or rolled, and is destroyed with the cluster. The machines of pools are refused.
  - A server that has been lost is reported, and made again only after O(state=absent).
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.stackit_machine
"""

EXAMPLES = r"""
- name: Make a build host
  slipway.cluster.stackit_machine:
    name: lab
    machine: lab-build
    type: c2i.4
    image: ubuntu-24.04
    zone: eu01-2
    stackit:
      ssh_keys: [ops]
      root_volume: {size: 200}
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
    run_module("stackit_machine")
