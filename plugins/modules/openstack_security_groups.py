#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: openstack_security_groups
short_description: The security groups of a cluster on OpenStack
version_added: 0.1.0
author: Slipway maintainers
description:
  - Keeps a group each for the control plane, the workers and the bastion, with the rules that the distribution and
    its CNI need, and yours. Any other rule is dropped.
  - Puts machines back in their group if someone has taken them out.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.openstack_security_groups
"""

EXAMPLES = r"""
- name: Admit HTTPS to the workers
  slipway.cluster.openstack_security_groups:
    name: lab
    distribution: rke2
    openstack:
      security_groups:
        rules:
          - {machines: [worker], port: 443, cidrs: [0.0.0.0/0]}
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
groups:
  description: The groups' IDs, by C(control-plane), C(worker) and C(bastion).
  returned: success
  type: dict
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("openstack_security_groups")
