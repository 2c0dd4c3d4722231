#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: stackit_security_groups
short_description: The security groups of a cluster's machines on STACKIT
version_added: 0.1.0
author: Slipway maintainers
description:
  - Keeps one group each for the control plane, the workers and the bastion, with the ports that the distribution needs
    and your own rules. Any other rule is dropped, and a machine that has lost its group gets it back.
  - Removal is refused while the cluster has servers, or something that is not ours is in a group.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.stackit_security_groups
"""

EXAMPLES = r"""
- name: Admit a monitoring network
  slipway.cluster.stackit_security_groups:
    name: lab
    distribution: talos
    stackit:
      security_groups:
        rules:
          - {port: 9100, cidrs: [10.9.0.0/24]}
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
ids:
  description: The groups' IDs, under C(control-plane), C(worker) and C(bastion).
  returned: success
  type: dict
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("stackit_security_groups")
