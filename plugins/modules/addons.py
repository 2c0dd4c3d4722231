#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: addons
short_description: A cluster's cloud controller manager, CSI driver, manifests and Helm charts
version_added: 0.1.0
author: Slipway maintainers
description:
  - Applies them on the server side, and again only when they or the live objects change.
  - Runs C(helm) for a chart only when its entry, its files or its release has changed.
  - An object or a chart that is dropped from the definition stays in the cluster.
extends_documentation_fragment:
  - slipway.cluster.common
  - slipway.cluster.options.addons
"""

EXAMPLES = r"""
- name: Apply a folder of manifests
  slipway.cluster.addons:
    addons:
      manifests: [manifests/]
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
    run_module("addons")
