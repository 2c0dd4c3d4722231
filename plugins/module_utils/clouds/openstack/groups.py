"""The security groups of control-plane machines, workers and the bastion."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ...model.changes import KNOWN_AFTER_APPLY, Change, Plan
from ...model.errors import Refusal
from ...model.options.access import Group
from ...model.ports import Ports
from ..ledger import Json
from ..rules import EVERYONE, PROTOCOL_NUMBERS, Difference, Rule, group_rules
from ..together import together
from . import floating, network
from .api import GROUP, PORT, RULE
from .attachments import port_name
from .project import Project, Step, add_together

_PROTOCOL_NAMES = {str(number): name for name, number in PROTOCOL_NUMBERS.items()} | dict.fromkeys(
    ("58", "ipv6-icmp", "icmpv6"), "icmp"
)


def name_for(project: Project, group: Group) -> str:
    return f"{project.cluster.name}-{group}"


def id_of(project: Project, group: Group) -> str:
    if identifier := project.ledger.recorded(GROUP.many).get(name_for(project, group)):
        return identifier
    message = f"no server is made without the {group} security group; run openstack_security_groups first"
    raise Refusal("SecurityGroupMissing", message)


def wanted_rules(project: Project, ports: Ports) -> dict[Group, list[Rule]]:
    options = project.options
    clients = [] if options.proxied else floating.allowed_ranges(project) or [EVERYONE]
    groups = group_rules(ports, options.security_groups, options.bastion, network.layout(project).cidr, clients)
    return {group: list(dict.fromkeys(map(_as_stored, rules))) for group, rules in groups.items()}


def plan(project: Project, ports: Ports) -> Plan:
    wanted, existing = wanted_rules(project, ports), project.by_name(GROUP)
    groups: dict[str, Json] = {group: existing.get(name_for(project, group), {}) for group in wanted}
    result = Plan(facts={"groups": {group: each.get("id", KNOWN_AFTER_APPLY) for group, each in groups.items()}})

    def create(group: Group) -> None:
        groups[group].update(project.create(GROUP, name_for(project, group), {}))
        result.facts["groups"][group] = groups[group]["id"]

    missing = [group for group in wanted if not groups[group]]
    add_together(result, [(Change("create", GROUP.title, name_for(project, g)), partial(create, g)) for g in missing])
    edits: list[Step] = []
    for group, rules in wanted.items():
        if detail := str(_compared(groups, group, rules)):
            change = Change("change", GROUP.title, name_for(project, group), detail)
            edits.append((change, partial(_set_rules, project, groups, group, rules)))
    add_together(result, edits)
    for group in wanted:
        project.plan_tags(result, GROUP, name_for(project, group), groups[group])
    add_together(result, _port_repairs(project, groups))
    return result


def plan_removal(project: Project) -> Plan:
    return Plan([project.removal(GROUP, each) for each in project.to_remove(GROUP)])


def _port_repairs(project: Project, groups: Mapping[str, Json]) -> list[Step]:
    """For servers that someone has taken out of their group."""

    def rejoin(port: Json, group: Json) -> None:
        fields = {"port_security_enabled": True, "security_groups": [*port["security_groups"], group["id"]]}
        project.api.update(PORT, port, fields)

    record = project.run.record
    roles = {name: "control-plane" if each.control_plane else "worker" for name, each in record.machines.items()}
    roles |= dict.fromkeys(record.standalone, "worker") | {name_for(project, "bastion"): "bastion"}
    grouped = {name: groups[role] for name, role in roles.items() if role in groups}
    has_ports = any(project.expects(PORT, port_name(name)) for name in grouped)
    ports = project.by_name(PORT) if has_ports else {}
    return [
        (Change("change", "machine", name, "put back in its security group"), partial(rejoin, port, group))
        for name, group in grouped.items()
        if (port := ports.get(port_name(name))) and group.get("id") not in port["security_groups"]
    ]


def _compared(groups: Mapping[str, Json], group: str, wanted: list[Rule]) -> Difference:
    peers = {each["id"]: name for name, each in groups.items() if each}
    current = {each["id"]: _rule_from(each, peers) for each in groups[group].get("security_group_rules", [])}
    return Difference.between(current, wanted)


def _set_rules(project: Project, groups: Mapping[str, Json], group: str, wanted: list[Rule]) -> None:
    """Compared anew, as a group is born with rules. Adding comes first, so that no traffic is cut in between."""
    absent, extra = _compared(groups, group, wanted)
    if absent:
        project.api.write(RULE, "POST", body={RULE.many: [_body(rule, groups, group) for rule in absent]})
    together(partial(project.api.delete, RULE), extra)


def _as_stored(rule: Rule) -> Rule:
    return replace(rule, ports=None) if rule.ports == (1, 65535) else rule


def _rule_from(rule: Json, peers: Mapping[str, str]) -> Rule:
    ipv6, protocol = rule["ethertype"] == "IPv6", str(rule["protocol"] or "any")
    peer = rule["remote_group_id"] or rule.get("remote_address_group_id")
    stored = Rule(
        direction="in" if rule["direction"] == "ingress" else "out",
        protocol=_PROTOCOL_NAMES.get(protocol, protocol),
        ports=None if rule["port_range_min"] is None else (rule["port_range_min"], rule["port_range_max"]),
        cidr=None if peer else rule["remote_ip_prefix"] or ("::/0" if ipv6 else EVERYONE),
        peer=peers.get(peer, peer) + (" by IPv6" if ipv6 else "") if peer else None,
    )
    return _as_stored(stored)


def _body(rule: Rule, groups: Mapping[str, Json], group: str) -> Json:
    names = {"any": None, "tcp": "tcp", "udp": "udp", "icmp": "ipv6-icmp" if rule.ipv6 else "icmp"}
    body = {
        "security_group_id": groups[group]["id"],
        "direction": "ingress" if rule.direction == "in" else "egress",
        "ethertype": "IPv6" if rule.ipv6 else "IPv4",
        "protocol": names[rule.protocol] if rule.protocol in names else str(PROTOCOL_NUMBERS[rule.protocol]),
        "port_range_min": rule.ports[0] if rule.ports else None,
        "port_range_max": rule.ports[1] if rule.ports else None,
        "remote_ip_prefix": rule.cidr,
        "remote_group_id": groups[rule.peer]["id"] if rule.peer else None,
    }
    return {key: value for key, value in body.items() if value is not None}
