"""Ports and their addresses."""

import secrets
from ipaddress import IPv4Address, IPv4Interface, IPv4Network

from pydantic import Field

from sandbox.openstack.calls import Body
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.neutron import rows
from sandbox.openstack.region import Project, Region

ROUTER_INTERFACE = "network:router_interface"
UNASSOCIATED = {"port_id": None, "fixed_ip_address": None, "router_id": None, "status": "DOWN"}


class FixedIp(Body):
    subnet_id: str | None = None
    ip_address: IPv4Address | None = None


class AddressPair(Body):
    ip_address: IPv4Address | IPv4Interface = Field(union_mode="left_to_right")
    mac_address: str | None = None


class PortUpdate(rows.Named):
    admin_state_up: bool = True
    device_id: rows.Text = ""
    device_owner: rows.Text = ""
    fixed_ips: list[FixedIp] | None = None
    security_groups: list[str] | None = None
    port_security_enabled: bool | None = None
    allowed_address_pairs: list[AddressPair] = Field(default=[], max_length=10)
    extra_dhcp_opts: list[Json] = Field(default=[])
    vnic_type: str = Field(default="normal", alias="binding:vnic_type")


class Port(PortUpdate):
    network_id: str
    mac_address: str = Field(default_factory=lambda: "fa:16:3e:" + secrets.token_bytes(3).hex(":"))
    tags: list[str] = Field(default=[])
    """Accepted and then dropped, as by a Neutron without its optional driver for them."""


def addresses(port: Json) -> list[str]:
    return [fixed["ip_address"] for fixed in port["fixed_ips"]]


def on_subnet(region: Region, subnet_id: str) -> list[Json]:
    return [port for port in region.rows("port") if any(fixed["subnet_id"] == subnet_id for fixed in port["fixed_ips"])]


def create(project: Project, body: Port) -> Json:
    network = project.get("network", body.network_id)
    if network["project_id"] != project.id:
        raise ApiError(403, f"Tenant {project.id} not allowed to create port on this network", "HTTPForbidden")
    port = {**body.fields(), "status": "DOWN"}
    if body.port_security_enabled is None:
        port["port_security_enabled"] = network["port_security_enabled"]
    wanted = body.fixed_ips
    if wanted is None:
        wanted = [FixedIp()] if project.rows("subnet", network_id=network["id"]) else []
    port["fixed_ips"] = _allocate(project, port, wanted)
    if body.security_groups is None:
        defaults = project.rows("security_group", name="default") if port["port_security_enabled"] else []
        port["security_groups"] = [group["id"] for group in defaults]
    if port["security_groups"] and not port["port_security_enabled"]:
        message = "Port security must be enabled and port must have an IP address in order to use security groups."
        raise ApiError(400, message, "PortSecurityAndIPRequiredForSecurityGroups")
    return rows.add(project, "port", _secured(project, port, port["security_groups"]))


def update(project: Project, port: Json, body: PortUpdate) -> None:
    changed = port | {key: value for key, value in body.fields().items() if key in body.given() and value is not None}
    if body.fixed_ips is not None:
        changed["fixed_ips"] = _allocate(project, port, body.fixed_ips)
    if changed["security_groups"] and not changed["port_security_enabled"]:
        reason = "Cannot disable port security or IP address until security group is removed."
        raise ApiError(409, f"Port has security group associated. {reason}", "PortSecurityPortHasSecurityGroup")
    port.update(_secured(project, changed, body.security_groups or []))


def _secured(project: Project, port: Json, new_groups: list[str]) -> Json:
    for group in new_groups:
        project.get("security_group", group)
    if port["allowed_address_pairs"] and not port["port_security_enabled"]:
        message = "Port Security must be enabled in order to have allowed address pairs on a port."
        raise ApiError(409, message, "AddressPairAndPortSecurityRequired")
    pairs = [
        {**pair, "mac_address": pair["mac_address"] or port["mac_address"]} for pair in port["allowed_address_pairs"]
    ]
    return {**port, "allowed_address_pairs": pairs, "security_groups": list(dict.fromkeys(port["security_groups"]))}


def _allocate(project: Project, port: Json, wanted: list[FixedIp]) -> list[Json]:
    network_id = port["network_id"]
    others = [other for other in project.region.rows("port", network_id=network_id) if other is not port]
    taken = {address for other in others for address in addresses(other)}
    allocated = []
    for fixed in wanted:
        subnet = _subnet_for(project, network_id, fixed)
        address = str(fixed.ip_address or _first_free(subnet, taken))
        if address in taken:
            message = f"IP address {address} already allocated in subnet {subnet['id']}"
            raise ApiError(409, message, "IpAddressAlreadyAllocated")
        taken.add(address)
        allocated.append({"subnet_id": subnet["id"], "ip_address": address})
    return allocated


def _subnet_for(project: Project, network_id: str, fixed: FixedIp) -> Json:
    subnets = [project.get("subnet", fixed.subnet_id)] if fixed.subnet_id else project.rows("subnet")
    for subnet in subnets:
        holds = fixed.ip_address is None or fixed.ip_address in IPv4Network(subnet["cidr"])
        if subnet["network_id"] == network_id and holds:
            return subnet
    if fixed.ip_address is None:
        raise rows.invalid(f"Failed to create port on network {network_id}, because fixed_ips included invalid subnet")
    message = f"IP address {fixed.ip_address} is not a valid IP for any of the subnets on the specified network."
    raise ApiError(400, message, "InvalidIpForNetwork")


def _first_free(subnet: Json, taken: set[str]) -> str:
    for pool in subnet["allocation_pools"]:
        for number in range(int(IPv4Address(pool["start"])), int(IPv4Address(pool["end"])) + 1):
            if (address := str(IPv4Address(number))) not in taken:
                return address
    message = f"No more IP addresses available on network {subnet['network_id']}."
    raise ApiError(409, message, "IpAddressGenerationFailure")


def delete(project: Project, port: Json) -> None:
    if port["device_owner"] == ROUTER_INTERFACE:
        message = f"Port {port['id']} cannot be deleted directly via the port API: has device owner {ROUTER_INTERFACE}."
        raise ApiError(409, message, "ServicePortInUse")
    for floating in project.rows("floatingip", port_id=port["id"]):
        floating.update(UNASSOCIATED)
    project.region.remove("port", port)
