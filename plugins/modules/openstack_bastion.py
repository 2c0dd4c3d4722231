#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: openstack_bastion
short_description: The SSH bastion of a cluster on OpenStack
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes it when it is enabled, replaces it when its definition changes, and removes it when it is disabled.
  - Its floating IP outlasts a replacement. One that you brought is never released.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.openstack_bastion
"""

EXAMPLES = r"""
- name: Make a bastion
  slipway.cluster.openstack_bastion:
    name: lab
    openstack:
      ssh_keys: [ops]
      bastion: {enabled: true, type: small, image: debian-12, allowed_cidrs: [203.0.113.0/24]}
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: Its server's ID, if there is one.
  returned: success
  type: str
address:
  description: Its floating IP, or without one its address in the subnet.
  returned: success
  type: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("openstack_bastion")
