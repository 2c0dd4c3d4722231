#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: hetzner_firewall
short_description: The firewall of a cluster's nodes on Hetzner Cloud
version_added: 0.1.0
author: Slipway maintainers
description:
  - Keeps the firewall's rules exactly as defined, and applied to all of the cluster's servers.
  - Without a private network, it also admits the cluster's own nodes and load balancers.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.hetzner_firewall
"""

EXAMPLES = r"""
- name: Admit SSH from the office
  slipway.cluster.hetzner_firewall:
    name: lab
    hetzner:
      locations: [fsn1]
      firewall:
        rules:
          - {port: 22, cidrs: [203.0.113.0/24]}
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
id:
  description: The firewall's ID.
  returned: success
  type: raw
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("hetzner_firewall")
