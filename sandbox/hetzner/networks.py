"""Private networks, and the addresses of their members."""

from ipaddress import IPv4Address, IPv4Network
from typing import Literal

from pydantic import Field

from sandbox.hetzner import catalogue
from sandbox.hetzner.calls import Body, Call, Collection, Name
from sandbox.hetzner.errors import ApiError, Json, invalid, over_limit
from sandbox.hetzner.labels import Labels
from sandbox.hetzner.model import LoadBalancer, Network, Server, Subnet
from sandbox.hetzner.project import Project

PRIVATE_RANGES = [IPv4Network(cidr) for cidr in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]
PUBLIC_GATEWAY = IPv4Address("172.31.1.1")
MAX_SERVERS = 100
MAX_SUBNETS = 50
MAX_ROUTES = 100


class NewSubnet(Body):
    type: Literal["cloud", "server", "vswitch"]
    network_zone: str
    ip_range: IPv4Network | None = None


class SubnetReference(Body):
    ip_range: IPv4Network


class NewRoute(Body):
    destination: IPv4Network
    gateway: IPv4Address


class Create(Body):
    name: Name
    ip_range: IPv4Network
    labels: Labels = Field(default={})
    subnets: list[NewSubnet] = Field(default=[])
    routes: list[NewRoute] = Field(default=[])


class Attachment(Body):
    network: int
    ip: IPv4Address | None = None
    ip_range: IPv4Network | None = None


def show(project: Project, network: Network) -> Json:
    subnets = [
        {
            "type": subnet.type,
            "ip_range": str(subnet.ip_range),
            "network_zone": subnet.zone,
            "gateway": str(network.ip_range[1]),
            "vswitch_id": None,
        }
        for subnet in network.subnets
    ]
    return network.common_fields() | {
        "ip_range": str(network.ip_range),
        "subnets": subnets,
        "routes": network.routes,
        "servers": [member for member in network.members if member in project.servers],
        "load_balancers": [member for member in network.members if member in project.load_balancers],
        "protection": {"delete": network.protected},
        "expose_routes_to_vswitch": False,
    }


def create(call: Call) -> Json:
    body = call.body(Create)
    if body.ip_range.prefixlen > 24 or not any(map(body.ip_range.subnet_of, PRIVATE_RANGES)):
        raise invalid("ip_range", "must be a private range of /24 or larger")
    call.project.networks.require_unused(body.name)
    network = Network(name=body.name, labels=body.labels, ip_range=body.ip_range)
    for subnet in body.subnets:
        network.subnets.append(_checked_subnet(network, subnet))
    for route in body.routes:
        network.routes.append(_checked_route(network, route))
    return {"network": show(call.project, call.project.networks.add(network))}


def delete(call: Call) -> None:
    call.project.networks.remove(NETWORKS.deletable(call))


def add_subnet(call: Call) -> Json:
    network = NETWORKS.idle(call)
    subnet = _checked_subnet(network, call.body(NewSubnet))
    return call.act("add_subnet", network, lambda: network.subnets.append(subnet))


def delete_subnet(call: Call) -> Json:
    network, ip_range = NETWORKS.idle(call), call.body(SubnetReference).ip_range
    subnet = next((subnet for subnet in network.subnets if subnet.ip_range == ip_range), None)
    if subnet is None:
        raise ApiError("not_found", f"subnet {ip_range} not found")
    if any(IPv4Address(address) in ip_range for address in network.members.values()):
        raise ApiError("service_error", f"subnet {ip_range} still has attached resources")
    return call.act("delete_subnet", network, lambda: network.subnets.remove(subnet))


def add_route(call: Call) -> Json:
    network = NETWORKS.idle(call)
    route = _checked_route(network, call.body(NewRoute))
    return call.act("add_route", network, lambda: network.routes.append(route))


def free_address(project: Project, zone: str, wanted: Attachment) -> str:
    """The address that a new member in this network zone would get."""
    network = project.networks.get(wanted.network)
    ranges = [
        subnet.ip_range
        for subnet in network.subnets
        if subnet.zone == zone and subnet.type != "vswitch" and wanted.ip_range in (None, subnet.ip_range)
    ]
    used = {network.ip_range[1], PUBLIC_GATEWAY, *map(IPv4Address, network.members.values())}
    if wanted.ip:
        if wanted.ip in used or not any(cidr[0] < wanted.ip < cidr[-1] for cidr in ranges):
            raise ApiError("ip_not_available", f"{wanted.ip} is not available in network {network.id}")
        return str(wanted.ip)
    for cidr in ranges:
        for address in cidr.hosts():
            if address not in used:
                return str(address)
    raise ApiError("no_subnet_available", f"network {network.id} has no free address in {zone}")


def admit(project: Project, member: Server | LoadBalancer, wanted: Attachment) -> str:
    """Checks that the member could attach now, and says where."""
    members = project.networks.get(wanted.network).members
    if member.id in members:
        raise ApiError(f"{member.kind}_already_attached", f"{member.kind} is already attached to this network")
    if isinstance(member, Server) and sum(other in project.servers for other in members) >= MAX_SERVERS:
        raise over_limit("servers_per_network")
    return free_address(project, member.location["network_zone"], wanted)


def attach(project: Project, member: Server | LoadBalancer, wanted: Attachment) -> None:
    project.networks.get(wanted.network).members[member.id] = admit(project, member, wanted)
    project.refresh_traffic()


def start_attaching(call: Call, member: Server | LoadBalancer) -> Json:
    wanted = call.body(Attachment)
    admit(call.project, member, wanted)
    return call.act("attach_to_network", member, lambda: attach(call.project, member, wanted))


def start_detaching(call: Call, member: Server | LoadBalancer) -> Json:
    network = call.project.networks.get(call.body(Attachment).network)
    if member.id not in network.members:
        raise ApiError(f"{member.kind}_not_attached_to_network", f"{member.kind} is not attached to this network")
    return call.act("detach_from_network", member, lambda: network.members.pop(member.id))


def _checked_subnet(network: Network, wanted: NewSubnet) -> Subnet:
    def is_free(cidr: IPv4Network) -> bool:
        return not any(cidr.overlaps(subnet.ip_range) for subnet in network.subnets)

    if wanted.network_zone not in ({subnet.zone for subnet in network.subnets} or catalogue.NETWORK_ZONES):
        raise invalid("network_zone", "must be a known zone, and the same for all subnets")
    if len(network.subnets) >= MAX_SUBNETS:
        raise over_limit("subnets_per_network")
    cidr = wanted.ip_range or next(filter(is_free, network.ip_range.subnets(new_prefix=24)), None)
    if cidr is None or cidr.prefixlen > 30 or not cidr.subnet_of(network.ip_range) or not is_free(cidr):
        raise invalid("ip_range", "must be an unused part of the network's range, /30 or larger")
    return Subnet(wanted.type, cidr, wanted.network_zone)


def _checked_route(network: Network, wanted: NewRoute) -> Json:
    if wanted.gateway not in network.ip_range or wanted.gateway in (network.ip_range[1], PUBLIC_GATEWAY):
        raise invalid("gateway", "must be an unreserved address in the network's range")
    if any(route["destination"] == str(wanted.destination) for route in network.routes):
        raise invalid("destination", "already has a route")
    if len(network.routes) >= MAX_ROUTES:
        raise over_limit("routes_per_network")
    return wanted.model_dump(mode="json")


NETWORKS = Collection("network", lambda project: project.networks, show)
ROUTES = NETWORKS.routes(
    create,
    delete,
    add_subnet=add_subnet,
    delete_subnet=delete_subnet,
    add_route=add_route,
    change_protection=NETWORKS.change_protection,
)
