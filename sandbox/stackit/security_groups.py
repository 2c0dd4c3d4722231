"""Security groups and their rules."""

from ipaddress import ip_network
from typing import Annotated, Literal

from pydantic import Field

from sandbox.stackit.bodies import Body, Cidr, Description, Labelled, Name, Redescribe, Uuid
from sandbox.stackit.calls import REGIONAL, Call, Collection, Route
from sandbox.stackit.errors import ApiError, Json, invalid
from sandbox.stackit.model import Group, GroupRule, present
from sandbox.stackit.project import Project
from sandbox.stackit.protocols import NAMES, NUMBERS, WITH_PORTS

Byte = Annotated[int, Field(ge=0, le=255)]
Port = Annotated[int, Field(ge=0, le=65535)]


class Create(Labelled):
    name: Name
    description: Description | None = None
    stateful: bool = True


class PortRange(Body):
    min: Port
    max: Port


class Icmp(Body):
    type: Byte
    code: Byte


class CreateRule(Body):
    direction: Literal["ingress", "egress"]
    ethertype: Literal["IPv4", "IPv6"] = "IPv4"
    description: Description | None = None
    protocol: Byte | str | None = None
    port_range: PortRange | None = None
    icmp_parameters: Icmp | None = None
    ip_range: Cidr | None = None
    remote_security_group_id: Uuid | None = None


def new_group(name: str, implicit: bool = False) -> Group:
    """It lets everything out, as in the OpenStack beneath STACKIT."""
    group = Group(name=name, implicit=implicit)
    for ethertype in ("IPv4", "IPv6"):
        group.rules.add(GroupRule(direction="egress", ethertype=ethertype))
    return group


def new_default_group() -> Group:
    group = new_group("default", implicit=True)
    for ethertype in ("IPv4", "IPv6"):
        group.rules.add(GroupRule(direction="ingress", ethertype=ethertype, remote_group=group.id))
    return group


def remove(project: Project, group: Group) -> None:
    """Rules that name it go with it."""
    project.groups.remove(group)
    for nic in project.nics:
        nic.groups = [each for each in nic.groups if each is not group]
    for other in project.groups:
        for rule in other.rules:
            if rule.remote_group == group.id:
                other.rules.remove(rule)


def _match(rule: GroupRule) -> Json:
    number = rule.protocol
    return present(
        {
            "direction": rule.direction,
            "ethertype": rule.ethertype,
            "protocol": None if number is None else present({"name": NAMES.get(number), "number": number}),
            "portRange": {"min": rule.ports[0], "max": rule.ports[1]} if rule.ports else None,
            "icmpParameters": rule.icmp,
            "ipRange": rule.ip_range,
            "remoteSecurityGroupId": rule.remote_group,
        }
    )


def _show_rule(group_id: str, rule: GroupRule) -> Json:
    fields = rule.common_fields() | _match(rule) | {"securityGroupId": group_id}
    del fields["labels"]
    return fields


def _show(_: Call, group: Group) -> Json:
    rules = [_show_rule(group.id, rule) for rule in group.rules]
    return group.common_fields() | {"stateful": group.stateful, "rules": rules}


def _create(call: Call) -> Json:
    body = call.body(Create)
    group = new_group(body.name)
    call.project.require_quota(securityGroups=1, securityGroupRules=len(group.rules))
    group.labels, group.description, group.stateful = body.labels, body.description, body.stateful
    return _show(call, call.project.groups.add(group))


def _delete(call: Call) -> None:
    group = GROUPS.target(call)
    if group.implicit or any(group in nic.groups for nic in call.project.nics):
        raise ApiError(409, f"security group {group.id} is in use")
    remove(call.project, group)


def _rule(project: Project, body: CreateRule) -> GroupRule:
    if isinstance(body.protocol, str) and body.protocol not in NUMBERS:
        raise invalid("protocol", f"{body.protocol} is unknown")
    protocol = NUMBERS[body.protocol] if isinstance(body.protocol, str) else body.protocol
    ports = body.port_range
    if ports and (protocol not in WITH_PORTS or ports.min > ports.max):
        raise invalid("portRange", "needs a protocol that has ports, and min at most max")
    if body.icmp_parameters and protocol not in (NUMBERS["icmp"], NUMBERS["ipv6-icmp"]):
        raise invalid("icmpParameters", "need an ICMP protocol")
    if body.ip_range and (body.remote_security_group_id or f"IPv{ip_network(body.ip_range).version}" != body.ethertype):
        raise invalid("ipRange", "must fit the ethertype, and excludes remoteSecurityGroupId")
    return GroupRule(
        description=body.description,
        direction=body.direction,
        ethertype=body.ethertype,
        protocol=protocol,
        ports=(ports.min, ports.max) if ports else None,
        icmp=body.icmp_parameters.show() if body.icmp_parameters else None,
        ip_range=body.ip_range,
        remote_group=body.remote_security_group_id and project.groups.get(body.remote_security_group_id).id,
    )


def _create_rule(call: Call) -> Json:
    rules, rule = RULES.table(call), _rule(call.project, call.body(CreateRule))
    if any(_match(other) == _match(rule) for other in rules):
        raise ApiError(400, "security group rule already exists")
    call.project.require_quota(securityGroupRules=1)
    return RULES.show(call, rules.add(rule))


GROUPS = Collection(REGIONAL + "/security-groups", lambda call: call.project.groups, _show)
RULES: Collection[GroupRule] = Collection(
    GROUPS.path + "/{group}/rules",
    lambda call: call.project.groups.get(call.path["group"]).rules,
    lambda call, rule: _show_rule(call.path["group"], rule),
)
ROUTES = [
    *GROUPS.reading(),
    *GROUPS.writing(_create, GROUPS.patcher(Redescribe), _delete),
    *RULES.reading(),
    Route("POST", RULES.path, 201, _create_rule),
    Route("DELETE", RULES.path + "/{id}", 204, lambda call: RULES.table(call).remove(RULES.target(call))),
]
