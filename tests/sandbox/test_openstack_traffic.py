"""Routes and forwarding, with the cloud in this process so that tests can stand where the machines do."""

import asyncio
import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pytest
import yaml

from sandbox import daemon
from sandbox.addresses import AddressBlock
from sandbox.fabric import Host
from sandbox.faults import Faults
from sandbox.journal import Journal
from sandbox.launcher import Record
from sandbox.openstack.service import OpenStack
from sandbox.settings import Settings
from sandbox.simulator import Facilities, NoMachines
from tests.support.openstack_sandbox import Tenant, address_of
from tests.support.sandbox import Sandbox

PORT = 16443


class World(Sandbox):
    def __init__(self, cloud: OpenStack, env: dict[str, str], addresses: AddressBlock) -> None:
        self.cloud, self.env, self.addresses = cloud, env, addresses
        self._record = Record(0, {}, "", env, {"openstack": cloud.tokens})
        self.greeters = ExitStack()
        auth = yaml.safe_load(Path(env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"]["sandbox"]["auth"]
        self.cloud_conf = (
            f'[Global]\nauth-url={auth["auth_url"]}\nusername=demo\npassword="{auth["password"]}"\n'
            "domain-name=Default\ntenant-name=demo\n"
        )

    def host(self, port: Any) -> Host:
        return next(host for host in self.cloud.hosts(self.cloud_conf) or [] if host.id == port["device_id"])

    def greet(self, port: Any) -> socketserver.TCPServer:
        """Answers each connection to that server with its name."""
        host = self.host(port)

        class Greeting(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                self.request.sendall(host.name.encode())

        server = self.greeters.enter_context(socketserver.TCPServer((host.address, PORT), Greeting))
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        self.greeters.callback(server.shutdown)
        return server


@pytest.fixture
def world(tmp_path: Path) -> Iterator[World]:
    loop, stack, addresses = asyncio.new_event_loop(), AsyncExitStack(), AddressBlock()

    async def start() -> World:
        cloud = OpenStack(Facilities(Settings(), addresses, NoMachines(), Faults(), Journal(tmp_path), tmp_path))
        stack.callback(cloud.close)
        return World(cloud, await cloud.serve(partial(daemon._listen, stack)), addresses)

    started = loop.run_until_complete(start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    with started.greeters:
        yield started
    asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
    addresses.release()


def greetings(address: str) -> set[str]:
    def one() -> str:
        with suppress(ConnectionError), socket.create_connection((address, PORT), timeout=5) as connection:
            return connection.recv(64).decode()
        return ""

    return {one() for _ in range(4)}


def until(check: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 10
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_groups_and_routers_decide_routes(world: World) -> None:
    tenant, stranger = Tenant(world), Tenant(world, "10.7.0.0/24", isolated=True)
    one, two, far = tenant.server("one"), tenant.server("two"), stranger.server("far")
    route, target = partial(world.cloud.route, world.host(one)), world.host(two).address
    assert route(address_of(two), PORT) is None
    tenant.admit(PORT, remote_group_id=tenant.group)
    assert (route(address_of(two), PORT), route(address_of(two), PORT, "udp")) == (target, None)
    floating = tenant.floating_ip(two["id"])["floating_ip_address"]
    assert route(floating, PORT) is None
    tenant.admit(PORT, remote_ip_prefix="0.0.0.0/0")
    assert route(floating, PORT) == target
    assert [world.cloud.route(world.host(far), address, PORT) for address in (floating, address_of(two))] == [
        None,
        None,
    ]


def test_a_floating_ip_follows_its_port(world: World) -> None:
    tenant = Tenant(world)
    one, two = tenant.server("one"), tenant.server("two")
    floating = tenant.floating_ip(one["id"])
    address = floating["floating_ip_address"]
    world.greet(two)
    tenant.admit(PORT, remote_ip_prefix="10.6.0.0/24")
    world.greet(one)
    time.sleep(0.4)
    assert greetings(address) == {""}
    tenant.admit(PORT)
    until(lambda: greetings(address) == {"one"})
    world.openstack("network", "PUT", f"/floatingips/{floating['id']}", {"floatingip": {"port_id": two["id"]}})
    assert greetings(address) == {"two"}
    world.openstack("network", "DELETE", f"/floatingips/{floating['id']}")
    assert greetings(address) == {""}


def test_octavia_balances_over_the_members_that_it_reaches(world: World) -> None:
    tenant = Tenant(world)
    members = [tenant.server("one"), tenant.server("two")]
    first, _ = map(world.greet, members)
    tenant.admit(remote_group_id=tenant.group)
    balancer = tenant.balancer(PORT, members)
    address = tenant.floating_ip(balancer["vip_port_id"])["floating_ip_address"]
    assert greetings(address) == {""}
    tenant.admit(PORT, remote_ip_prefix="10.6.0.0/24")
    until(lambda: greetings(address) == {"one", "two"})
    first.shutdown()
    first.server_close()
    until(lambda: greetings(address) == {"two"})
    shown = world.openstack("load-balancer", "GET", f"/lbaas/loadbalancers/{balancer['id']}")["loadbalancer"]
    assert shown["operating_status"] == "DEGRADED"


def test_allowed_ranges_see_nodes_as_their_router(world: World) -> None:
    tenant = Tenant(world)
    node = tenant.server("node")
    balancer = tenant.balancer(PORT, [node], allowed_cidrs=["10.6.0.0/24"])
    floating = tenant.floating_ip(balancer["vip_port_id"])["floating_ip_address"]

    def reached() -> list[bool]:
        return [bool(world.cloud.route(world.host(node), each, PORT)) for each in (balancer["vip_address"], floating)]

    assert reached() == [True, False]
    router = tenant.router["external_gateway_info"]["external_fixed_ips"][0]["ip_address"]
    path = f"/lbaas/listeners/{balancer['listeners'][0]['id']}"
    world.openstack("load-balancer", "PUT", path, {"listener": {"allowed_cidrs": [f"{router}/32"]}})
    assert reached() == [False, True]


def test_a_loopback_subnet_is_reached_directly(world: World) -> None:
    tenant = Tenant(world, world.addresses.allocate().rsplit(".", 2)[0] + ".200.0/24", isolated=True)
    node = tenant.server("node")
    world.greet(node)
    tenant.admit(PORT)
    vip = tenant.balancer(PORT, [node])["vip_address"]
    until(lambda: greetings(address_of(node)) == greetings(vip) == {"node"})


def test_the_controller_needs_a_configuration_that_keystone_accepts(world: World) -> None:
    assert world.cloud.hosts(world.cloud_conf) == []
    for wrong in ("password=other", "region=Elsewhere", "auth-url=http://127.0.0.1:1/v3", "no INI at all"):
        assert world.cloud.hosts(world.cloud_conf + wrong) is None
