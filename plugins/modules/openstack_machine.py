#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: openstack_machine
short_description: A single server beside a cluster's pools on OpenStack
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes a server with its ports and volumes, in the workers' security group, or starts it if it is stopped.
  - Waits until it is active, and reports Nova's fault if it fails.
  - It is not healed or rolled, and is destroyed with the cluster. The machines of pools are refused.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.openstack_machine
"""

EXAMPLES = r"""
- name: Make a server that boots from a volume
  slipway.cluster.openstack_machine:
    name: lab
    machine: lab-tools
    type: small
    image: debian-12
    openstack:
      machines:
        root_volume: {size: 20}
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
  description: Its addresses, the one in the cluster's subnet first.
  returned: success
  type: list
  elements: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("openstack_machine")
