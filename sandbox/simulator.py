"""What the daemon gives each simulated cloud, and what it expects back."""

import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypedDict

from aiohttp import web

from sandbox.addresses import AddressBlock
from sandbox.fabric import Cloud, Disturbance, Host, Hypervisor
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
    directory: Path
    """Where a cloud writes the files that its tools read."""


class Listen(Protocol):
    async def __call__(self, application: web.Application, tls: ssl.SSLContext | None = None) -> str:
        """Serves it on a free port until the sandbox stops; its URL."""


class Simulator(Protocol):
    name: str
    tokens: dict[str, str]
    """Credentials by purpose."""

    async def serve(self, listen: Listen) -> dict[str, str]:
        """Starts its APIs; the variables that point this cloud's tools at them."""

    def resources(self) -> list[Created]: ...

    def set_remaining_requests(self, remaining: int) -> None: ...

    def close(self) -> None: ...


class NoMachines:
    """The hypervisor of `--no-machines`: servers change state, and nothing boots."""

    async def power_on(self, host: Host, cloud: Cloud) -> None: ...

    async def power_off(self, host: Host) -> None: ...

    async def destroy(self, host: Host) -> None: ...

    async def crash(self, name: str) -> None: ...

    async def disturb(self, name: str, disturbance: Disturbance) -> None: ...

    async def close(self) -> None: ...
