"""Booting a Talos image."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from typing import Any

from sandbox.machines import tasks
from sandbox.machines.machine import Failure, Machine
from sandbox.machines.talos import config as configuration
from sandbox.machines.talos import trustd
from sandbox.machines.talos.apid import Apid
from sandbox.machines.talos.config import Config
from sandbox.machines.talos.control_plane import ControlPlaneNode
from sandbox.machines.talos.machined import Machined
from sandbox.machines.talos.member import EtcdService
from sandbox.machines.talos.node import Node
from sandbox.machines.talos.services import Service

NAME = re.compile(r"talos-v(?P<major>\d+)\.(?P<minor>\d+)(\.(?P<patch>\d+))?")


async def boot(machine: Machine) -> None:
    version = NAME.match(machine.host.image)
    assert version is not None
    try:
        config = await configuration.load(machine, int(version["minor"]))
        machined = Machined(machine, config, f"v{version['major']}.{version['minor']}.{version['patch'] or 0}")
        await (_run_control_plane if config.is_control_plane else _run_worker)(machine, config, machined)
    except Failure as error:
        machine.log("talos", f"halted: {error}")


async def _run_worker(machine: Machine, config: Config, machined: Machined) -> None:
    node = Node(machine, config)
    machined.services.append(node.service)
    cluster = await node.find_cluster()
    certificate = await tasks.retry(
        machine, "trustd", lambda: trustd.request(machine, config, cluster.live_server().node_ip)
    )
    await tasks.race(Apid(machine, config, machined.answer).run(certificate), node.run(cluster))


async def _run_control_plane(machine: Machine, config: Config, machined: Machined) -> None:
    apid = Apid(machine, config, machined.answer)
    etcd_service = Service("etcd")
    machined.services += [etcd_service, Service("trustd").start()]

    async def serve_apis() -> None:
        certificate = trustd.issue(config, config.hostname, config.apid_names())
        async with trustd.serving(machine, config, certificate):
            await apid.run(certificate)

    try:
        await tasks.race(
            _again_on_new_address(machine, config, serve_apis),
            _run_kubernetes(machine, config, machined, etcd_service),
        )
    finally:
        await tasks.stop(*machined.bootstrap_calls)


async def _run_kubernetes(machine: Machine, config: Config, machined: Machined, etcd_service: Service) -> None:
    async def find_addresses() -> tuple[str, str]:
        return config.etcd_address(), config.node_ip()

    await tasks.retry(machine, "network", find_addresses)
    machined.member = EtcdService(machine, config, etcd_service)
    control_plane = ControlPlaneNode(machine, config, machined.member)
    node = Node(machine, config, control_plane)
    machined.services.append(node.service)

    async def run_node() -> None:
        await node.run(await node.find_cluster())

    # The kubelet does not wait for etcd, so a Node can be Ready with no member behind it.
    await tasks.race(control_plane.run(), run_node())


async def _again_on_new_address(
    machine: Machine, config: Config, serve: Callable[[], Coroutine[Any, Any, None]]
) -> None:
    """A private network may be attached after the boot, and certificates must name its address."""

    async def changed_from(addresses: list[str]) -> None:
        while config.addresses() == addresses:
            await asyncio.sleep(machine.timing.resync)

    while True:
        await tasks.race(serve(), changed_from(config.addresses()))
