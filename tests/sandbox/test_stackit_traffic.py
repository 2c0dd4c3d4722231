"""Routes and forwarding, with the cloud in this process so that tests can stand where the machines do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp

from sandbox import daemon
from sandbox.addresses import AddressBlock
from sandbox.fabric import Host
from sandbox.faults import Faults
from sandbox.journal import Journal
from sandbox.settings import Settings
from sandbox.simulator import Facilities, NoMachines
from sandbox.stackit.service import Stackit
from tests.support.stackit import LISTEN, TARGET, balancer_body, pool_body, rule_body, server_body


class World(NoMachines):
    """Each of its machines greets a connection with its name."""

    cloud: Stackit
    env: dict[str, str]
    network: dict[str, Any]

    def __init__(self, stack: AsyncExitStack) -> None:
        self.hosts: dict[str, Host] = {}
        self._stack = stack

    async def power_on(self, host: Host, cloud: object) -> None:
        def greet(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            writer.write(host.name.encode())
            writer.close()

        self._stack.callback((await asyncio.start_server(greet, host.address, TARGET)).close)
        self.hosts[host.name] = host

    async def call(self, method: str, path: str, body: object = None) -> Any:
        endpoint = self.env["STACKIT_LOADBALANCER_ENDPOINT" if "load-balancers" in path else "STACKIT_IAAS_ENDPOINT"]
        url = f"{endpoint}/v2/projects/{self.env['STACKIT_PROJECT_ID']}/regions/eu01{path}"
        headers = {"Authorization": f"Bearer {self.cloud.tokens['console']}"}
        async with aiohttp.request(method, url, json=body, headers=headers) as response:
            reply = await response.json(content_type=None)
        assert response.ok, reply
        while method == "POST" and reply.get("status", "").endswith("ING"):
            await asyncio.sleep(0.03)
            reply = await self.call("GET", f"{path}/{reply.get('id') or reply['name']}")
        return reply

    async def server(self, name: str, *groups: str) -> Host:
        await self.call("POST", "/servers", server_body(name, self.network["id"], securityGroups=groups))
        return self.hosts[name]

    async def group(self, name: str) -> str:
        return str((await self.call("POST", "/security-groups", {"name": name}))["id"])

    async def balancer(self, name: str, target: Host, **changes: object) -> Any:
        body = balancer_body(name, self.network["id"], str(target.private_address), **changes)
        return await self.call("POST", "/load-balancers", body)


def in_world(scenario: Callable[[World], Awaitable[None]]) -> Callable[[Path], None]:
    async def run(directory: Path) -> None:
        async with asyncio.timeout(20), AsyncExitStack() as stack:
            addresses, world = AddressBlock(), World(stack)
            stack.callback(addresses.release)
            world.cloud = Stackit(Facilities(Settings(), addresses, world, Faults(), Journal(directory), directory))
            stack.callback(world.cloud.close)
            world.env = await world.cloud.serve(partial(daemon._listen, stack))
            world.network = await world.call("POST", "/networks", {"name": "net"})
            await scenario(world)

    return lambda tmp_path: asyncio.run(run(tmp_path))


async def greeting(address: str, port: int = LISTEN) -> str:
    assert address.startswith("127.")
    try:
        reader, writer = await asyncio.open_connection(address, port)
    except ConnectionRefusedError:
        return ""
    text = await reader.read()
    writer.close()
    return text.decode()


async def await_greeting(expected: str, address: str, port: int = LISTEN) -> None:
    while await greeting(address, port) != expected:
        await asyncio.sleep(0.05)


@in_world
async def test_security_groups_decide_routes(world: World) -> None:
    group, route = await world.group("nodes"), world.cloud.route
    one, two, stranger = await world.server("one", group), await world.server("two", group), await world.server("three")
    private = str(two.private_address)
    assert route(one, private, 2379) is None
    await world.call("POST", f"/security-groups/{group}/rules", rule_body(2379, 2380, remoteSecurityGroupId=group))
    assert route(one, private, 2380) == route(one, two.address, 2380) == two.address
    assert [route(one, private, 2381), route(one, private, 2379, "udp"), route(stranger, private, 2379)] == [None] * 3
    for rule in (await world.call("GET", f"/security-groups/{group}"))["rules"]:
        if rule["direction"] == "egress":
            await world.call("DELETE", f"/security-groups/{group}/rules/{rule['id']}")
    assert route(one, private, 2379) is None


@in_world
async def test_a_public_ip_forwards_the_ports_that_are_open(world: World) -> None:
    group = await world.group("bastion")
    bastion, node = await world.server("bastion", group), await world.server("node")
    public = await world.call("POST", "/public-ips", {})
    await world.call("PUT", f"/servers/{bastion.id}/public-ips/{public['id']}")
    assert await greeting(public["ip"], TARGET) == ""
    assert world.cloud.route(node, public["ip"], TARGET) is None
    router = world.network["ipv4"]["publicIp"]
    await world.call("POST", f"/security-groups/{group}/rules", rule_body(TARGET, ipRange=f"{router}/32"))
    await await_greeting("bastion", public["ip"], TARGET)
    assert world.cloud.route(node, public["ip"], TARGET) == bastion.address
    await world.call("PATCH", f"/public-ips/{public['id']}", {"networkInterface": None})
    await await_greeting("", public["ip"], TARGET)


@in_world
async def test_a_load_balancer_follows_its_pool_and_opens_its_targets(world: World) -> None:
    one, two = await world.server("one"), await world.server("two")
    address = (await world.balancer("api", one))["externalAddress"]
    await await_greeting("one", address)
    await world.call("PUT", "/load-balancers/api/target-pools/api", pool_body(str(two.private_address), "10.0.0.99"))
    await await_greeting("two", address)
    assert {await greeting(address) for _ in range(4)} == {"two"}
    nic = (await world.call("GET", f"/servers/{two.id}/nics"))["items"][0]
    await world.call("PATCH", f"/networks/{nic['networkId']}/nics/{nic['id']}", {"securityGroups": []})
    assert await greeting(address) == ""


@in_world
async def test_without_group_assignment_the_user_opens_the_targets(world: World) -> None:
    node, static = await world.server("node"), (await world.call("POST", "/public-ips", {}))["ip"]
    changes = {"options": {}, "externalAddress": static, "disableTargetSecurityGroupAssignment": True}
    balancer = await world.balancer("api", node, **changes)
    await asyncio.sleep(0.4)
    assert await greeting(static) == ""
    await world.call("PUT", f"/servers/{node.id}/security-groups/{balancer['targetSecurityGroup']['id']}")
    await await_greeting("node", static)


@in_world
async def test_source_ranges_must_include_the_router(world: World) -> None:
    node = await world.server("node")
    for name, admitted in (("closed", "127.0.0.1"), ("open", world.network["ipv4"]["publicIp"])):
        options = {"ephemeralAddress": True, "accessControl": {"allowedSourceRanges": [f"{admitted}/32"]}}
        address = (await world.balancer(name, node, options=options))["externalAddress"]
        assert world.cloud.route(node, address, LISTEN) == (address if name == "open" else None)
        assert world.cloud.route(node, address, LISTEN + 1) is None
    private = await world.balancer("private", node, options={"privateNetworkOnly": True})
    assert "externalAddress" not in private
    await await_greeting("node", str(world.cloud.route(node, private["privateAddress"], LISTEN)))
