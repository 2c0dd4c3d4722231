#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: talos_control_plane
short_description: Heal, roll and scale a Talos control plane
version_added: 0.1.0
author: Slipway maintainers
description:
  - Changes one etcd member at a time, and only while the quorum allows.
  - Keeps a talosconfig in the cluster's state. It lasts a year, and is reissued when less than half of that is
    left.
  - With O(state=absent), deletes every server of the cluster.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.talos_control_plane
"""

EXAMPLES = r"""
- name: Converge the control plane, as the host's slipway_* variables define it
  slipway.cluster.talos_control_plane:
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
replicas:
  description: By pool, the counts C(desired), C(replicas), C(ready), C(updated) and C(unavailable).
  returned: success
  type: dict
"""

from ..module_utils.entry import run_module

if __name__ == "__main__":
    run_module("talos_control_plane")
