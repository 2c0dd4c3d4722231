"""Stands in for openstack-cloud-controller-manager."""

import re

from sandbox.fabric import Host
from sandbox.machines.kube.api import Object
from sandbox.machines.kube.cloud_controller import CloudController


class OpenStackController(CloudController):
    name = "openstack-cloud-controller-manager"
    credential_source = "cloud.conf"

    def credential(self) -> str:
        return self.secret("cloud-config", "cloud.conf")

    def addresses(self, host: Host) -> dict[str, str]:
        return {"InternalIP": host.private_address or host.address, "Hostname": host.name}

    def balancer_key(self, service: Object) -> str:
        metadata = service["metadata"]
        return f"kube_service_{self._cluster_name()}_{metadata['namespace']}_{metadata['name']}"[:255]

    def _cluster_name(self) -> str:
        container, environment = self.container(), self.environment()
        line = " ".join([*container.get("command", []), *container.get("args", [])])
        line = re.sub(r"\$\((\w+)\)", lambda reference: environment.get(reference[1], reference[0]), line)
        return str(["kubernetes", *re.findall(r"--cluster-name[= ](\S+)", line)][-1])
