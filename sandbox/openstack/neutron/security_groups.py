"""Security groups and their rules."""

from ipaddress import ip_interface, ip_network
from typing import Literal

from pydantic import Field

from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.neutron import rows
from sandbox.openstack.region import Project, visible

PROTOCOL_NUMBERS = {
    **{"icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "udp": 17, "gre": 47, "esp": 50, "ah": 51},
    **{"icmpv6": 58, "ipv6-icmp": 58, "ospf": 89, "vrrp": 112, "sctp": 132},
}
WITH_PORTS = (6, 17, 132)
ICMP = (1, 58)
ETHERTYPES: tuple[Literal["IPv4", "IPv6"], ...] = ("IPv4", "IPv6")


class Group(rows.Named):
    stateful: bool = True


class Rule(rows.Described):
    security_group_id: str
    direction: Literal["ingress", "egress"]
    ethertype: Literal["IPv4", "IPv6"] = "IPv4"
    protocol: str | int | None = None
    port_range_min: int | None = Field(default=None, ge=0, le=65535)
    port_range_max: int | None = Field(default=None, ge=0, le=65535)
    remote_ip_prefix: str | None = None
    remote_group_id: str | None = None


def seed(project: Project) -> None:
    group = _add_group(project, Group(name="default", description="Default security group"))
    group["_seeded"] = True
    for kind in ETHERTYPES:
        rule = Rule(security_group_id=group["id"], direction="ingress", ethertype=kind, remote_group_id=group["id"])
        create_rule(project, rule)


def protocol_number(protocol: str | None) -> int | None:
    if protocol is None:
        return None
    if protocol.isdecimal() and int(protocol) < 256:
        return int(protocol)
    if protocol not in PROTOCOL_NUMBERS:
        raise ApiError(
            400, f"Security group rule protocol {protocol} not supported.", "SecurityGroupRuleInvalidProtocol"
        )
    return PROTOCOL_NUMBERS[protocol]


def _add_group(project: Project, body: Group) -> Json:
    rows.require_room(project, "security_group_rule", len(ETHERTYPES))
    group = rows.add(project, "security_group", {**body.fields(), "shared": False})
    for kind in ETHERTYPES:
        create_rule(project, Rule(security_group_id=group["id"], direction="egress", ethertype=kind))["description"] = (
            None
        )
    return group


def create_group(project: Project, body: Group) -> Json:
    if body.name == "default":
        raise ApiError(409, "Default security group already exists.", "SecurityGroupDefaultAlreadyExists")
    return _add_group(project, body)


def update_group(_: Project, group: Json, body: Group) -> None:
    group.update(body.given())


def show_group(project: Project, group: Json) -> Json:
    return {
        **visible(group),
        "security_group_rules": project.rows("security_group_rule", security_group_id=group["id"]),
    }


def delete_group(project: Project, group: Json) -> None:
    if group.get("_seeded"):
        raise ApiError(
            409, "Insufficient rights for removing default security group.", "SecurityGroupCannotRemoveDefault"
        )
    if any(group["id"] in port["security_groups"] for port in project.rows("port")):
        raise ApiError(409, f"Security Group {group['id']} in use.", "SecurityGroupInUse")
    for role in ("security_group_id", "remote_group_id"):
        project.region.remove("security_group_rule", *project.rows("security_group_rule", **{role: group["id"]}))


def create_rule(project: Project, body: Rule) -> Json:
    for group in filter(None, (body.security_group_id, body.remote_group_id)):
        project.get("security_group", group)
    protocol = None if body.protocol is None else str(body.protocol).lower()
    rule = {**body.fields(), "protocol": protocol, "remote_address_group_id": None, **_remote(body)}
    _check_ports(protocol_number(protocol), body.port_range_min, body.port_range_max)
    if (body.port_range_min, body.port_range_max) == (1, 65535):
        rule.update(port_range_min=None, port_range_max=None)
    for other in project.rows("security_group_rule", security_group_id=body.security_group_id):
        if _meaning(other) == _meaning(rule):
            message = f"Security group rule already exists. Rule id is {other['id']}."
            raise ApiError(409, message, "SecurityGroupRuleExists")
    return rows.add(project, "security_group_rule", rule)


def _remote(body: Rule) -> Json:
    if body.remote_ip_prefix is None:
        return {"normalized_cidr": None}
    if body.remote_group_id:
        message = "Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided."
        raise ApiError(400, message, "SecurityGroupMultipleRemoteEntites")
    try:
        prefix = ip_interface(body.remote_ip_prefix)
    except ValueError as error:
        raise ApiError(400, f"Invalid CIDR {body.remote_ip_prefix} given as IP prefix.", "InvalidCIDR") from error
    if body.ethertype != f"IPv{prefix.version}":
        message = f"Conflicting value ethertype {body.ethertype} for CIDR {prefix}"
        raise ApiError(400, message, "SecurityGroupRuleParameterConflict")
    return {"remote_ip_prefix": str(prefix), "normalized_cidr": str(prefix.network)}


def _check_ports(protocol: int | None, first: int | None, last: int | None) -> None:
    if first is None and last is None:
        return
    if protocol is None:
        raise ApiError(
            400, "Must also specify protocol if port range is given.", "SecurityGroupProtocolRequiredWithPorts"
        )
    if protocol in ICMP:
        if first is None or max(first, last or 0) > 255:
            raise ApiError(
                400, "ICMP needs a type, and type and code must be 0 to 255.", "SecurityGroupInvalidIcmpValue"
            )
    elif protocol not in WITH_PORTS:
        raise ApiError(400, f"Port cannot be specified for protocol {protocol}.", "SecurityGroupInvalidProtocolForPort")
    elif 0 in (first, last):
        raise ApiError(400, "Invalid value for port 0", "SecurityGroupInvalidPortValue")
    elif first is None or last is None or first > last:
        message = "For TCP/UDP protocols, port_range_min must be <= port_range_max"
        raise ApiError(400, message, "SecurityGroupInvalidPortRange")


def _meaning(rule: Json) -> tuple[object, ...]:
    prefix = rule["remote_ip_prefix"]
    narrowing = prefix if prefix and ip_network(prefix, strict=False).prefixlen else None
    exact = ("direction", "ethertype", "port_range_min", "port_range_max", "remote_group_id")
    return (narrowing, protocol_number(rule["protocol"]), *(rule[key] for key in exact))
