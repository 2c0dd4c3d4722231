#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: cluster_move
short_description: Take a cluster's state to another store
version_added: 0.1.0
author: Slipway maintainers
description:
  - Moves the state from the store that the environment names to a Kubernetes namespace or a folder.
  - The old store keeps only a note of where the state went, and refuses to act. The cluster itself is not touched.
  - Running it again finishes a move that was cut short.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.cluster_move
"""

EXAMPLES = r"""
- name: Hand the cluster over to AWX
  slipway.cluster.cluster_move:
    name: prod
    to_namespace: slipway
    to_kubeconfig: ~/.kube/tools
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
location:
  description: Where the state is now.
  returned: success
  type: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("cluster_move")
