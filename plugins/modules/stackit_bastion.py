#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: stackit_bastion
short_description: A cluster's SSH bastion on STACKIT
version_added: 0.1.0
author: Slipway maintainers
description:
  - Makes a server with a public IP, starts it if it is stopped, and replaces it if it has failed or its settings have
    changed. It keeps its address when it is replaced.
  - Who may reach it is set by M(slipway.cluster.stackit_security_groups), which must run first.
  - With O(stackit.bastion.enabled=false), it is removed.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.stackit_bastion
"""

EXAMPLES = r"""
- name: Make a bastion
  slipway.cluster.stackit_bastion:
    name: lab
    stackit:
      ssh_keys: [ops]
      bastion:
        enabled: true
        type: c2i.1
        image: ubuntu-24.04
        allowed_cidrs: [198.51.100.0/24]
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: Its server's ID.
  returned: success
  type: str
address:
  description: Its public IPv4 address.
  returned: success
  type: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("stackit_bastion")
