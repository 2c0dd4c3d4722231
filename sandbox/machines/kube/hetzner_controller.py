"""Stands in for hcloud-cloud-controller-manager."""

from sandbox.fabric import Host
from sandbox.machines.kube.cloud_controller import CloudController


class HetznerController(CloudController):
    name = "hcloud-cloud-controller-manager"
    credential_source = "HCLOUD_TOKEN"
    address_hint = "; is HCLOUD_NETWORK set?"

    def credential(self) -> str:
        return self.environment().get("HCLOUD_TOKEN", "")

    def addresses(self, host: Host) -> dict[str, str]:
        addresses = {"Hostname": host.name, "ExternalIP": host.address}
        if self.environment().get("HCLOUD_NETWORK") and host.private_address:
            addresses["InternalIP"] = host.private_address
        return addresses
