#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: kubeconfig
short_description: An administrator's kubeconfig for a cluster
version_added: 0.1.0
author: Slipway maintainers
description:
  - Keeps a kubeconfig in the cluster's state. It lasts a year, and is reissued when less than half of that is left.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.kubeconfig
"""

EXAMPLES = r"""
- name: Keep a copy of the kubeconfig
  slipway.cluster.kubeconfig:
    name: prod
    dest: ~/.kube/prod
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
