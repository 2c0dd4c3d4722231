#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: cluster_info
short_description: Describe a cluster
version_added: 0.1.0
author: Slipway maintainers
description:
  - Looks at the cloud, the Nodes and etcd. It takes no lock and changes nothing.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.cluster_info
"""

EXAMPLES = r"""
- name: Describe the cluster, as the host's slipway_* variables define it
  slipway.cluster.cluster_info:
  register: cluster
"""

RETURN = r"""
exists:
  description: Whether the cluster has state.
  returned: success
  type: bool
ready:
  description: Whether it is as defined.
  returned: success
  type: bool
endpoint:
  description: The URL of its API.
  returned: success
  type: str
conditions:
  description: Its conditions, Ready first.
  returned: success
  type: list
  elements: dict
pools:
  description: Replica counts.
  returned: success
  type: list
  elements: dict
machines:
  description: Each machine, with its health and what is outdated about it.
  returned: success
  type: list
  elements: dict
members:
  description: The members of etcd.
  returned: success
  type: list
  elements: dict
certificates:
  description: When each certificate expires.
  returned: success
  type: list
  elements: dict
protected:
  description: Whether it is protected from deletion.
  returned: success
  type: bool
cost:
  description: What it costs in a month before VAT, as C(currency), C(now) and C(items).
  returned: on Hetzner
  type: dict
table:
  description: All of this as text.
  returned: success
  type: str
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("cluster_info")
