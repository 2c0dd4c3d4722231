"""The API server's only way out, besides etcd: a CONNECT proxy that leads to loopback addresses or nowhere."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path

from sandbox.machines import network, tasks
from sandbox.machines.kube.api import reporting
from sandbox.machines.machine import Machine


@asynccontextmanager
async def proxy(machine: Machine) -> AsyncIterator[Path]:
    """Gives the file for `--egress-selector-config-file`."""
    # An abstract socket, since the machine's folder may be too long a path for an ordinary one.
    name = f"sandbox-egress-{secrets.token_hex(8)}"
    connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": f"@{name}"}}}
    configuration = {
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": kind, "connection": connection} for kind in ("cluster", "controlplane")],
    }
    with closing(await asyncio.start_unix_server(partial(_tunnel, machine), f"\0{name}")):
        yield machine.disk.write("/etc/kubernetes/egress.json", json.dumps(configuration))


async def _tunnel(machine: Machine, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(asyncio.IncompleteReadError), reporting(machine, "egress"):
        request = await reader.readuntil(b"\r\n\r\n")
        address, _, port = request.split()[1].decode().rpartition(":")
        far_reader, far_writer = await asyncio.open_connection(machine.reach(address, int(port)), port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await tasks.race(network.relay(reader, far_writer), network.relay(far_reader, writer))
