"""What the daemon gives each simulated cloud, and what it expects back."""

from dataclasses import dataclass
from typing import Protocol, TypedDict

from aiohttp import web

from sandbox.addresses import AddressBlock
from sandbox.fabric import Cloud, Host, Hypervisor
from sandbox.faults import Faults
from sandbox.journal import Journal
from sandbox.settings import Settings


class Created(TypedDict):
    cloud: str
    kind: str
    id: int | str
    name: str


@dataclass(frozen=True)
class Facilities:
    settings: Settings
    addresses: AddressBlock
    hypervisor: Hypervisor
    faults: Faults
    journal: Journal


class Simulator(Protocol):
    name: str
    tokens: dict[str, str]
    """Credentials by purpose."""

    def application(self) -> web.Application: ...

    def environment(self, url: str) -> dict[str, str]:
        """The variables that point this cloud's tools at `url`."""

    def resources(self) -> list[Created]: ...

    def set_remaining_requests(self, remaining: int) -> None: ...

    def close(self) -> None: ...


class NoMachines:
    """The hypervisor of `--no-machines`: servers change state, and nothing boots."""

    async def power_on(self, host: Host, cloud: Cloud) -> None: ...

    async def power_off(self, host: Host) -> None: ...

    async def destroy(self, host: Host) -> None: ...

    async def crash(self, name: str) -> None: ...

    async def close(self) -> None: ...
