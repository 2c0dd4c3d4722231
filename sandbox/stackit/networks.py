"""Networks. They have IPv4 only."""

from ipaddress import IPv4Address, IPv4Network

from pydantic import Field

from sandbox.stackit.bodies import Address, Body, Cidr, Labelled, Name, Rename
from sandbox.stackit.calls import REGIONAL, Call, Collection, amend
from sandbox.stackit.errors import ApiError, Json, invalid
from sandbox.stackit.model import Network, present
from sandbox.stackit.project import Project

POOL = IPv4Network("10.0.0.0/8")


class Ipv4Changes(Body):
    nullable = ("gateway",)
    gateway: Address | None = None
    nameservers: list[Address] = Field(default=[], max_length=3)


class Ipv4(Ipv4Changes):
    prefix: Cidr | None = None
    prefix_length: int | None = Field(default=None, ge=8, le=29)


class Create(Labelled):
    name: Name
    ipv4: Ipv4 = Ipv4.model_validate({"prefixLength": 25})
    routed: bool = True
    dhcp: bool = True


class Update(Rename):
    ipv4: Ipv4Changes = Ipv4Changes()


def _show(_: Call, network: Network) -> Json:
    ipv4 = {"prefixes": [str(network.prefix)], "nameservers": network.nameservers, "publicIp": network.router_address}
    return network.common_fields() | {
        "status": "DELETING" if network.deleting else network.status,
        "ipv4": present(ipv4) | {"gateway": network.gateway},
        "routed": network.router_address is not None,
        "dhcp": network.dhcp,
    }


def _prefix(project: Project, ipv4: Ipv4) -> IPv4Network:
    if ipv4.prefix_length and not ipv4.model_fields_set & {"prefix", "gateway"}:
        for free in POOL.subnets(new_prefix=ipv4.prefix_length):
            if not any(free.overlaps(network.prefix) for network in project.networks):
                return free
        raise ApiError(409, "no prefix of that length is free")
    if ipv4.prefix_length or not ipv4.prefix or ":" in ipv4.prefix:
        raise invalid("ipv4", "give an IPv4 prefix, or a prefixLength without a gateway")
    prefix = IPv4Network(ipv4.prefix)
    if not 8 <= prefix.prefixlen <= 29 or prefix.is_loopback:
        raise invalid("ipv4.prefix", "must be /8 to /29, and not loopback")
    return prefix


def _gateway(ipv4: Ipv4Changes, prefix: IPv4Network, otherwise: str | None) -> str | None:
    if ipv4.gateway and IPv4Address(ipv4.gateway) not in prefix:
        raise invalid("ipv4.gateway", "lies outside the prefix")
    return ipv4.gateway if "gateway" in ipv4.model_fields_set else otherwise


def _create(call: Call) -> Json:
    body, project = call.body(Create), call.project
    project.require_quota(networks=1)
    prefix = _prefix(project, body.ipv4)
    network = Network(
        name=body.name,
        labels=body.labels,
        prefix=prefix,
        gateway=_gateway(body.ipv4, prefix, str(prefix[1])),
        nameservers=body.ipv4.nameservers,
        dhcp=body.dhcp,
        router_address=project.facilities.addresses.allocate() if body.routed else None,
    )
    project.networks.add(network)
    project.later(
        network, "create_network", lambda: setattr(network, "status", "FAILED" if call.failure else "CREATED")
    )
    return _show(call, network)


def _update(call: Call) -> None:
    network, body = NETWORKS.target(call), call.body(Update)
    network.gateway = _gateway(body.ipv4, network.prefix, network.gateway)
    if "nameservers" in body.ipv4.model_fields_set:
        network.nameservers = body.ipv4.nameservers
    amend(network, body)
    if network.status in ("CREATED", "UPDATED"):
        network.status = "UPDATING"
        call.project.later(network, "update_network", lambda: setattr(network, "status", "UPDATED"))


def _delete(call: Call) -> None:
    network, project = NETWORKS.target(call), call.project
    if users := [nic.id for nic in project.nics if nic.network is network]:
        raise ApiError(409, f"network {network.id} is in use by NICs: {', '.join(users)}")
    network.deleting = True
    project.later(network, "delete_network", lambda: project.networks.remove(network))


NETWORKS = Collection(REGIONAL + "/networks", lambda call: call.project.networks, _show)
ROUTES = NETWORKS.reading() + NETWORKS.writing(_create, _update, _delete, statuses=(202, 202, 202))
