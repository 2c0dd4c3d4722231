"""What the sandbox's clouds and its machines know of each other."""

from dataclasses import dataclass
from typing import Literal, Protocol

Transport = Literal["tcp", "udp"]
Disturbance = Literal["stop_etcd", "cut_apid", "restore_apid"]


@dataclass
class Host:
    """A virtual server. Its cloud keeps the fields current."""

    cloud: str
    id: str
    name: str
    image: str
    """The image's name, or a snapshot's description: it decides what the machine can boot."""
    instance_type: str
    zone: str
    region: str
    provider_id: str
    user_data: str
    address: str
    """The loopback address that the machine listens on, which is also its public address unless it is behind NAT."""
    private_address: str | None = None
    """Shown in replies and never dialled."""
    behind_nat: bool = False
    """Its one interface has the private address, and `address` merely stands for that."""

    def own_addresses(self) -> list[str]:
        """What the machine finds on its interfaces, the default route's first."""
        return [each for each in (None if self.behind_nat else self.address, self.private_address) if each]


class Cloud(Protocol):
    """What a machine, or a controller inside a cluster, can learn from its cloud."""

    def route(self, source: Host, address: str, port: int, transport: Transport = "tcp") -> str | None:
        """The loopback address where `source` reaches `address`; None if there is no route or a firewall drops it."""

    def hosts(self, credential: str) -> list[Host] | None:
        """The servers that this credential sees; None if the cloud rejects it."""

    async def ensure_service_balancer(self, credential: str, key: str, ports: dict[int, int], hosts: list[Host]) -> str:
        """Make a Service's load balancer (listen port to node port) as the cloud controller does; its address.

        `key` is what that controller knows it by: the Service's UID, or a name.
        """

    async def delete_service_balancer(self, credential: str, key: str) -> None: ...


class Hypervisor(Protocol):
    """What a cloud does to the machines behind its servers. Calls return at once; booting goes on behind."""

    async def power_on(self, host: Host, cloud: Cloud) -> None:
        """The first boot runs the user data; later ones start from the disk."""

    async def power_off(self, host: Host) -> None: ...

    async def destroy(self, host: Host) -> None: ...

    async def crash(self, name: str) -> None:
        """The machine dies for good, and its cloud is not told."""

    async def disturb(self, name: str, disturbance: Disturbance) -> None:
        """Break or mend one part of the machine. It stays so across reboots."""

    async def close(self) -> None: ...
