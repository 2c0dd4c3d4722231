"""Networks and subnets."""

from ipaddress import IPv4Address, IPv4Network

from pydantic import Field, IPvAnyAddress

from sandbox.openstack.calls import Body
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.neutron import ports, rows
from sandbox.openstack.region import Project, visible

MAX_MTU = 1450


class NetworkUpdate(rows.Named):
    admin_state_up: bool = True
    mtu: int = Field(default=MAX_MTU, ge=68)
    port_security_enabled: bool = True
    shared: bool = False
    external: bool = Field(default=False, alias="router:external")


class Network(NetworkUpdate):
    availability_zone_hints: list[str] = Field(default=[])


class Pool(Body):
    start: IPv4Address
    end: IPv4Address


class SubnetUpdate(rows.Named):
    enable_dhcp: bool = True
    gateway_ip: IPv4Address | None = None
    allocation_pools: list[Pool] = Field(default=[])
    dns_nameservers: list[IPvAnyAddress] = Field(default=[], max_length=5)
    host_routes: list[dict[str, str]] = Field(default=[])


class Subnet(SubnetUpdate):
    network_id: str
    ip_version: int = Field(ge=4, le=4)
    cidr: str


def seed(operator: Project) -> None:
    """The external network, whose addresses come from the sandbox's own block."""
    network = create_network(operator, Network(name="public"))
    network.update({"router:external": True, "_public": True})
    block = IPv4Network((operator.region.facilities.addresses.allocate(), 16), strict=False)
    create_subnet(operator, Subnet(network_id=network["id"], ip_version=4, cidr=str(block), enable_dhcp=False))


def _check_network(network: Json, action: str) -> None:
    for attribute in ("shared", "router:external"):
        if network[attribute]:
            raise rows.forbidden(f"{action}_network:{attribute}")
    if network["mtu"] > MAX_MTU:
        raise rows.invalid(f"Requested MTU is too big, maximum is {MAX_MTU}")


def create_network(project: Project, body: Network) -> Json:
    _check_network(body.fields(), "create")
    scopes = dict.fromkeys(("ipv4_address_scope", "ipv6_address_scope"))
    state = {"status": "ACTIVE", "is_default": False, "availability_zones": []}
    return rows.add(project, "network", {**body.fields(), **scopes, **state})


def update_network(_: Project, network: Json, body: NetworkUpdate) -> None:
    _check_network(network | body.given(), "update")
    network.update(body.given())


def show_network(project: Project, network: Json) -> Json:
    return {
        **visible(network),
        "subnets": [row["id"] for row in project.region.rows("subnet", network_id=network["id"])],
    }


def delete_network(project: Project, network: Json) -> None:
    if used := project.region.rows("port", network_id=network["id"]):
        reason = "There are one or more ports still in use on the network, id for these ports is: "
        reason += ",".join(port["id"] for port in used)
        raise ApiError(409, f"Unable to complete operation on network {network['id']}. {reason}.", "NetworkInUse")
    project.region.remove("subnet", *project.rows("subnet", network_id=network["id"]))


def _check_subnet(subnet: Json) -> None:
    cidr = IPv4Network(subnet["cidr"])
    if cidr.is_loopback and subnet["enable_dhcp"]:
        raise rows.invalid("Loopback IP subnet is not supported if enable_dhcp is True")
    for pool in subnet["allocation_pools"]:
        start, end = IPv4Address(pool["start"]), IPv4Address(pool["end"])
        if not cidr[0] < start <= end < cidr[-1]:
            message = f"The allocation pool {start}-{end} spans beyond the subnet cidr {cidr}."
            raise ApiError(400, message, "OutOfBoundsAllocationPool")
        if subnet["gateway_ip"] and start <= IPv4Address(subnet["gateway_ip"]) <= end:
            message = f"Gateway ip {subnet['gateway_ip']} conflicts with allocation pool {start}-{end}."
            raise ApiError(409, message, "GatewayConflictWithAllocationPools")


def create_subnet(project: Project, body: Subnet) -> Json:
    if project.get("network", body.network_id)["project_id"] != project.id:
        raise rows.forbidden("create_subnet")
    try:
        cidr = IPv4Network(body.cidr, strict=False)
    except ValueError as error:
        raise ApiError(400, f"Invalid input for cidr. Reason: '{body.cidr}' is not a valid IP subnet.") from error
    if cidr.prefixlen > 30:
        raise rows.invalid("Subnet has a prefix length that is incompatible with DHCP service enabled")
    if any(cidr.overlaps(IPv4Network(other["cidr"])) for other in project.rows("subnet", network_id=body.network_id)):
        raise rows.invalid(
            f"Requested subnet with cidr: {cidr} for network: {body.network_id} overlaps with another subnet"
        )
    gateway = body.gateway_ip if "gateway_ip" in body.model_fields_set else cidr[1]
    ranges = [(cidr[1], gateway - 1), (gateway + 1, cidr[-2])] if gateway and gateway in cidr else [(cidr[1], cidr[-2])]
    pools = body.allocation_pools or [Pool(start=start, end=end) for start, end in ranges if start <= end]
    subnet = body.model_copy(update={"cidr": str(cidr), "gateway_ip": gateway, "allocation_pools": pools}).fields()
    _check_subnet(subnet)
    unused = dict.fromkeys(("subnetpool_id", "ipv6_ra_mode", "ipv6_address_mode"))
    return rows.add(project, "subnet", {**subnet, **unused, "service_types": []})


def update_subnet(_: Project, subnet: Json, body: SubnetUpdate) -> None:
    _check_subnet(subnet | body.given())
    subnet.update(body.given())


def delete_subnet(project: Project, subnet: Json) -> None:
    if ports.on_subnet(project.region, subnet["id"]):
        reason = "One or more ports have an IP allocation from this subnet."
        raise ApiError(409, f"Unable to complete operation on subnet {subnet['id']}: {reason}", "SubnetInUse")
