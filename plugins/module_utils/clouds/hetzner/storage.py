"""Hetzner's CSI driver."""

from collections.abc import Collection

from ...model.options.addons import Storage
from ...model.protocols import Manifest
from ...model.version import Version
from ..storage import ENDPOINT, Driver, driver_manifests
from .controller import environment
from .project import Project

# With metrics, it would listen on every address of its Node.
_SETTINGS = {"CSI_ENDPOINT": ENDPOINT, "ENABLE_METRICS": "false"}


def manifests(project: Project, version: Version, options: Storage, taints: Collection[str]) -> list[Manifest]:
    # Without a location, the controller asks the metadata service, which it cannot reach.
    location = {"HCLOUD_VOLUME_DEFAULT_LOCATION": project.options.locations[0]}
    driver = Driver(
        name="csi.hetzner.cloud",
        prefix="hcloud",
        image="docker.io/hetznercloud/hcloud-csi-driver:v2.22.1",
        controller={"args": ["-controller"], "env": environment(project, {}, _SETTINGS | location)},
        node={"args": ["-node"], "env": [{"name": name, "value": value} for name, value in _SETTINGS.items()]},
        node_rules=[{"key": "instance.hetzner.cloud/provided-by", "operator": "NotIn", "values": ["robot"]}],
        provisioner_flags=["--strict-topology"],
    )
    return driver_manifests(driver, version, options, taints)
