#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: kubeconfig
short_description: A kubeconfig for a cluster's administrator, or a short-lived one for a user
version_added: 0.1.0
author: Slipway maintainers
description:
  - Keeps a kubeconfig in the cluster's state. It lasts a year, and is reissued when less than half of that is left.
  - With O(user), writes a short-lived one for that user and O(groups) to O(dest), and keeps no copy.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.kubeconfig
"""

EXAMPLES = r"""
- name: Keep a copy of the kubeconfig
  slipway.cluster.kubeconfig:
    name: prod
    dest: ~/.kube/prod

- name: Let a developer in for an hour
  slipway.cluster.kubeconfig:
    name: prod
    user: dev
    groups: [developers]
    lifetime: 3600
    dest: dev.kubeconfig
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
path:
  description: Where it is. None until the cluster is founded.
  returned: success
  type: str
expires:
  description: When its certificate expires.
  returned: success
  type: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("kubeconfig")
