"""Network interfaces: each holds one private address, and the security groups that guard it."""

from ipaddress import IPv4Address

from pydantic import Field

from sandbox.stackit.bodies import Address, Cidr, Description, Labelled, Name, Redescribe, Uuid
from sandbox.stackit.calls import REGIONAL, Call, Collection, Route, amend
from sandbox.stackit.errors import ApiError, Json, invalid
from sandbox.stackit.model import Group, Network, Nic, Server, Table, present
from sandbox.stackit.project import Project


class Create(Labelled):
    name: Name | None = None
    description: Description | None = None
    ipv4: Address | None = None
    nic_security: bool = True
    security_groups: list[Uuid] | None = None
    allowed_addresses: list[Address | Cidr] = Field(default=[])


class Update(Redescribe):
    nic_security: bool | None = None
    security_groups: list[Uuid] | None = None
    allowed_addresses: list[Address | Cidr] | None = None


def build(project: Project, network: Network, groups: list[Group], address: str | None = None) -> Nic:
    """The caller adds it to the project, once nothing else can fail."""
    if network.deleting or network.status in ("CREATING", "FAILED"):
        raise ApiError(400, f"network {network.id} is not ready")
    project.require_quota(nics=1)
    prefix = network.prefix
    taken = {network.gateway, *(nic.address for nic in project.nics if nic.network is network)}
    if address is None:
        address = next((str(host) for host in prefix.hosts() if str(host) not in taken), None)
        if address is None:
            raise ApiError(400, f"network {network.id} has no free address")
    elif not prefix.network_address < IPv4Address(address) < prefix.broadcast_address:
        raise invalid("ipv4", "is no host address of the network")
    elif address in taken:
        raise ApiError(409, f"address {address} is in use")
    return Nic(network=network, address=address, groups=groups)


def remove(project: Project, nic: Nic) -> None:
    if public_ip := project.public_ip_of(nic):
        public_ip.nic = None
    project.nics.remove(nic)


def shared_fields(nic: Nic) -> Json:
    """What a server also shows of it."""
    return {
        "ipv4": nic.address,
        "mac": nic.mac,
        "networkId": nic.network.id,
        "nicSecurity": nic.security,
        "securityGroups": [group.id for group in nic.groups],
        "allowedAddresses": nic.allowed_addresses,
    }


def show(_: Call, nic: Nic) -> Json:
    server = nic.device if isinstance(nic.device, Server) else None
    own = {"id": nic.id, "name": nic.name, "description": nic.description, "labels": nic.labels}
    use = {
        "device": server.id if server else None,
        "type": "server" if nic.device else "none",
        "status": "ACTIVE" if (server.running if server else nic.device) else "DOWN",
    }
    return present(own | use) | shared_fields(nic)


def _groups(project: Project, ids: list[str] | None, otherwise: list[Group], security: bool) -> list[Group]:
    if ids and len(set(ids)) < len(ids):
        raise invalid("securityGroups", "Duplicate items in the list")
    groups = otherwise if ids is None else [project.groups.get(each) for each in ids]
    if groups and not security:
        raise invalid("securityGroups", "need nicSecurity")
    return groups


def _network(call: Call) -> Network:
    return call.project.networks.get(call.path["network"])


def _of_network(call: Call) -> Table[Nic]:
    network, table = _network(call), Table(Nic)
    table.rows = {nic.id: nic for nic in call.project.nics if nic.network is network}
    return table


def _create(call: Call) -> Json:
    body, project = call.body(Create), call.project
    default = [project.default_group] if body.nic_security else []
    nic = build(project, _network(call), _groups(project, body.security_groups, default, body.nic_security), body.ipv4)
    nic.security, nic.allowed_addresses = body.nic_security, body.allowed_addresses
    nic.name, nic.description, nic.labels = body.name, body.description, body.labels
    return show(call, project.nics.add(nic))


def _update(call: Call) -> Json:
    nic, body = NICS.target(call), call.body(Update)
    security = nic.security if body.nic_security is None else body.nic_security
    nic.groups, nic.security = _groups(call.project, body.security_groups, nic.groups, security), security
    if body.allowed_addresses is not None:
        nic.allowed_addresses = body.allowed_addresses
    amend(nic, body)
    return show(call, nic)


def _delete(call: Call) -> None:
    nic = NICS.target(call)
    if nic.device:
        raise ApiError(400, f"NIC {nic.id} is in use by {nic.device.name}")
    remove(call.project, nic)


NICS = Collection(REGIONAL + "/networks/{network}/nics", _of_network, show)
ROUTES: list[Route] = [
    *NICS.reading(),
    *NICS.writing(_create, _update, _delete),
    *Collection(REGIONAL + "/nics", lambda call: call.project.nics, show).reading(),
]
