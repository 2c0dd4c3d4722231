"""The sockets behind load balancers, floating IPs and loopback fixed IPs."""

import asyncio
import socket
import struct
from collections import defaultdict
from functools import partial
from ipaddress import ip_address
from pathlib import Path

from sandbox.forwarding import Forwarder, Rule
from sandbox.health import HealthCheck, HttpCheck
from sandbox.openstack import traffic
from sandbox.openstack.errors import Json
from sandbox.openstack.neutron import ports
from sandbox.openstack.region import Project, Region

WATCH_INTERVAL = 0.2
LISTENING = "0A"


class DataPlane:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._forwarders: dict[str, Forwarder] = {}
        self._listening: dict[str, set[int]] = {}
        self._watch = asyncio.create_task(self._follow_servers())

    def close(self) -> None:
        self._watch.cancel()
        for forwarder in self._forwarders.values():
            forwarder.configure({})

    def refresh(self) -> None:
        region, self._listening = self._region, self._served_ports()
        wanted = {balancer["_address"]: self._balancing(balancer) for balancer in region.rows("loadbalancer")}
        for address, port, is_floating in self._aliases():
            wanted[address] = self._relaying(port, is_floating)
        for address in self._forwarders.keys() - wanted.keys():
            self._forwarders.pop(address).configure({})
        for address, rules in wanted.items():
            self._forwarder(address).configure(rules)

    def _forwarder(self, address: str) -> Forwarder:
        return self._forwarders.setdefault(address, Forwarder(address, self._region.facilities.settings.timing))

    def _aliases(self) -> list[tuple[str, Json, bool]]:
        """Each address that programs outside can dial, its port, and whether it is a floating IP."""
        table = self._region.tables["port"]
        fixed = [(address, port, False) for port in table.values() for address in ports.addresses(port)]
        associated = [row for row in self._region.rows("floatingip") if row["port_id"]]
        floating = [(row["floating_ip_address"], table[row["port_id"]], True) for row in associated]
        return [alias for alias in fixed if ip_address(alias[0]).is_loopback] + floating

    async def _follow_servers(self) -> None:
        """A socket cannot take every port of an address, so an alias opens those that its server listens on."""
        while True:
            await asyncio.sleep(WATCH_INTERVAL)
            if self._served_ports() != self._listening:
                self.refresh()

    def _served_ports(self) -> dict[str, set[int]]:
        servers = (traffic.server_behind(self._region, port) for _, port, _ in self._aliases())
        watched = {server["_host"].address for server in servers if server}
        return _listening_ports(watched) if watched else {}

    def _relaying(self, port: Json, is_floating: bool) -> dict[int, Rule]:
        region = self._region
        if balancer := traffic.balancer_behind(region, port):
            target, numbers = balancer["_address"], list(traffic.tcp_listeners(region, balancer))
        elif server := traffic.server_behind(region, port):
            target = server["_host"].address
            served = self._listening.get(target, ())
            numbers = [number for number in served if not is_floating or traffic.open_to_outside(region, port, number)]
        else:
            return {}
        return {number: Rule(number, None, {target: {number}}) for number in numbers}

    def _balancing(self, balancer: Json) -> dict[int, Rule]:
        project = Project(self._region, balancer["project_id"])
        amphora = project.find("port", balancer["_amphora"])
        if amphora is None or not balancer["admin_state_up"]:
            return {}
        listeners = traffic.tcp_listeners(self._region, balancer)
        return {number: self._rule(project, balancer, amphora, listener) for number, listener in listeners.items()}

    def _rule(self, project: Project, balancer: Json, amphora: Json, listener: Json) -> Rule:
        pool = project.find("pool", listener["default_pool_id"])
        members = project.rows("member", _pool=listener["default_pool_id"], admin_state_up=True)
        members = [
            member for member in members if member["weight"] and member["provisioning_status"] != "PENDING_CREATE"
        ]
        if pool is None or not pool["admin_state_up"] or not members:
            return Rule(listener["protocol_port"], None, {})
        destination, probed = members[0]["protocol_port"], members[0]["monitor_port"] or members[0]["protocol_port"]
        forwarder, targets = self._forwarder(balancer["_address"]), {}
        for member in members:
            address, open_ports = self._reach(amphora, member, {destination, probed})
            if address and member["protocol_port"] == destination:
                targets[address] = open_ports
                member["_health"] = partial(forwarder.health, listener["protocol_port"], address)
            else:
                member["_health"] = lambda: "unhealthy"
        monitors = project.rows("healthmonitor", _pool=pool["id"], admin_state_up=True)
        check = _health_check(monitors[0], probed) if monitors else None
        return Rule(
            destination, check, targets, pool["lb_algorithm"] == "LEAST_CONNECTIONS", pool["protocol"] == "PROXYV2"
        )

    def _reach(self, amphora: Json, member: Json, numbers: set[int]) -> tuple[str | None, set[int]]:
        """The loopback address of the member's server, and which of these ports are open to the amphora."""
        region, sender = self._region, ports.addresses(amphora)[0]
        port = traffic.neighbour(region, amphora, member["address"])
        if port is None and member["subnet_id"]:
            # Octavia plugs the amphora into a member's subnet.
            candidates = ports.on_subnet(region, member["subnet_id"])
            port = next((each for each in candidates if member["address"] in ports.addresses(each)), None)
            sender = member["address"]
        server = traffic.server_behind(region, port) if port else None
        if port is None or server is None:
            return None, set()
        return server["_host"].address, {n for n in numbers if traffic.arrival(region, port, sender, [], n, "tcp")}


def _health_check(monitor: Json, port: int) -> HealthCheck:
    http = None
    if monitor["type"] in ("HTTP", "HTTPS"):
        first, dash, last = (monitor["expected_codes"] or "200").replace(" ", "").partition("-")
        codes = tuple(map(str, range(int(first), int(last) + 1)) if dash else first.split(","))
        http = HttpCheck(monitor["url_path"] or "/", monitor["domain_name"], monitor["type"] == "HTTPS", codes, "")
    return HealthCheck(port, max(monitor["delay"], 1), max(monitor["timeout"], 1), monitor["max_retries_down"], http)


def _listening_ports(addresses: set[str]) -> dict[str, set[int]]:
    # psutil would also walk every process's descriptors. The kernel lists listening sockets first.
    found = defaultdict(set)
    with Path("/proc/net/tcp").open() as table:
        next(table)
        for line in table:
            _, local, _, state, *_ = line.split()
            if state != LISTENING:
                break
            packed, port = (int(part, 16) for part in local.split(":"))
            if (address := socket.inet_ntoa(struct.pack("=I", packed))) in addresses:
                found[address].add(port)
    return found
