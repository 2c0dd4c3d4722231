"""STACKIT's CSI driver for block storage."""

from collections.abc import Collection

from ...model.options.addons import Storage
from ...model.protocols import Manifest
from ...model.version import Version
from ..storage import ENDPOINT, Driver, driver_manifests, nearest_release
from .controller import ACCESS, CONFIG_FLAG, CONFIG_MOUNT, CONFIG_VOLUME, REGISTRY, RELEASES, VOLUMES
from .project import Project


def manifests(project: Project, version: Version, options: Storage, taints: Collection[str]) -> list[Manifest]:
    flags = [f"--endpoint={ENDPOINT}", CONFIG_FLAG]
    driver = Driver(
        name="block-storage.csi.stackit.cloud",
        prefix="stackit",
        image=f"{REGISTRY}/stackit-csi-plugin:{nearest_release(version, RELEASES)}",
        controller={"args": [*flags, f"--cluster={project.cluster.name}", "--provide-node-service=false"], **ACCESS},
        controller_volumes=VOLUMES,
        node={"args": [*flags, "--provide-controller-service=false"], "volumeMounts": [CONFIG_MOUNT]},
        node_volumes=[CONFIG_VOLUME],
        parameters={"type": "storage_premium_perf4"},
    )
    return driver_manifests(driver, version, options, taints)
