#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: kubelet_csr
short_description: Review the kubelets' requests for serving certificates
version_added: 0.1.0
author: Slipway maintainers
description:
  - Approves a request that names only its machine's own name and addresses, and denies any other from our machines.
  - Requests from other nodes are left alone.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.kubelet_csr
"""

EXAMPLES = r"""
- name: Review the requests of the cluster, as the host's slipway_* variables define it
  slipway.cluster.kubelet_csr:
"""

RETURN = r"""
changes:
  description: What was changed, or would be, each with C(action), C(kind), C(name) and C(detail).
  returned: success
  type: list
  elements: dict
unfinished:
  description: What it was still waiting for. Outside a run that M(slipway.cluster.cluster_record) began, this fails it.
  returned: success
  type: list
  elements: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("kubelet_csr")
