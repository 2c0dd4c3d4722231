"""What the machines of one cluster share in memory, in place of leader election and endpoint watches."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sandbox.machines.machine import Machine


@dataclass
class Server:
    """A control-plane machine whose etcd member is a running voter."""

    machine: Machine
    node_ip: str
    api_ready: asyncio.Event = field(default_factory=asyncio.Event)
    gone: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class Cluster:
    servers: list[Server] = field(default_factory=list)
    leadership: asyncio.Lock = field(default_factory=asyncio.Lock)
    dead_kubelets: dict[str, float] = field(default_factory=dict)
    """When each stopped, by the UID of its Node."""
    node_ips: dict[str, str] = field(default_factory=dict)
    """By etcd peer URL: a real member's URL would hold its node IP."""

    @contextmanager
    def serving(self, server: Server) -> Iterator[None]:
        self.servers.append(server)
        try:
            yield
        finally:
            self.servers.remove(server)
            server.gone.set()
