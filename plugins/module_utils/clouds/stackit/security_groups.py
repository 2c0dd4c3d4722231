"""The security groups of the control plane, the workers and the bastion."""

from collections.abc import Mapping, Sequence
from functools import partial

from ...model.changes import KNOWN_AFTER_APPLY, Change, Plan
from ...model.definition import CONTROL_PLANE
from ...model.errors import Refusal
from ...model.options.access import Group
from ...model.ports import Ports
from ..refusals import blocked_by
from ..rules import EVERYONE, PROTOCOL_NUMBERS, Difference, Rule, group_rules
from ..together import together
from . import network
from .api import Json
from .catalogue import Catalogue
from .project import POOL_LABEL, Project, name_of, title_of

KIND = "security-groups"
_TITLE = "security group"
_PROTOCOL_NAMES = {number: name for name, number in PROTOCOL_NUMBERS.items()}


def group_of(pool: str | None) -> Group:
    return "control-plane" if pool == CONTROL_PLANE else "worker"


def ids_for(project: Project, catalogue: Catalogue, group: Group, more: Sequence[str] = ()) -> list[str]:
    """The groups that a new interface is made with, so that no server ever runs without them."""
    identifiers = brought(project, catalogue, more)
    if not project.options.security_groups.managed:
        return identifiers
    if own := project.ledger.recorded(KIND).get(project.name_for(group)):
        return [own, *identifiers]
    raise Refusal("SecurityGroupMissing", f"there is no {group} security group yet; run stackit_security_groups first")


def brought(project: Project, catalogue: Catalogue, more: Sequence[str] = ()) -> list[str]:
    references = [*project.options.security_groups.existing, *more]
    return list(dict.fromkeys(catalogue.find("security_groups", KIND, each)["id"] for each in references))


def plan(project: Project, catalogue: Catalogue, ports: Ports) -> Plan:
    options = project.options
    wanted = group_rules(ports, options.security_groups, options.bastion, network.facts(project, catalogue).cidr)
    listing = project.ours(KIND)
    groups = {role: found for role in wanted if (found := project.the(KIND, project.name_for(role), listing))}
    ids: dict[str, str] = {role: groups[role]["id"] if role in groups else KNOWN_AFTER_APPLY for role in wanted}
    result = Plan(facts={"ids": ids})

    def create(role: Group) -> None:
        groups[role] = project.create(KIND, project.name_for(role), {"name": project.name_for(role)})
        ids[role] = groups[role]["id"]

    def set_rules(role: Group) -> None:
        _set_rules(project, groups[role], wanted[role], ids)

    # Rules name other groups, so all groups come first.
    for role in [role for role in wanted if role not in groups]:
        result.add(Change("create", _TITLE, project.name_for(role)), partial(create, role))
    for role, rules in wanted.items():
        if edits := str(_difference(groups.get(role, {}), rules, ids)):
            result.add(Change("change", _TITLE, project.name_for(role), edits), partial(set_rules, role))
    if wanted and project.ledger.recorded("nics"):
        _plan_membership(project, result, ids)
    return result


def plan_removal(project: Project, name: str | None = None) -> Plan:
    result = Plan()
    for group in project.to_remove(KIND):
        if name in (None, name_of(group)):
            result.add(Change("remove", _TITLE, name_of(group)), partial(_delete, project, group))
    return result


def _plan_membership(project: Project, plan: Plan, ids: Mapping[str, str]) -> None:
    """One group at a time: the load balancer service adds its own, so an interface's list is never overwritten."""

    def attach(nic: Json, role: str) -> None:
        project.api.write("PUT", f"servers/{nic['device']}/{KIND}/{ids[role]}")

    for nic in project.listed("nics", project.selector):
        role = "bastion" if name_of(nic) == project.name_for("bastion") else group_of(nic["labels"].get(POOL_LABEL))
        if nic.get("device") and role in ids and ids[role] not in nic.get("securityGroups", []):
            change = Change("change", _TITLE, project.name_for(role), f"attach to {name_of(nic)}")
            plan.add(change, partial(attach, nic, role))


def _set_rules(project: Project, group: Json, rules: Sequence[Rule], ids: Mapping[str, str]) -> None:
    """Rules cannot be edited. New ones come first, so that traffic which stays allowed never stops."""
    path = f"{KIND}/{group['id']}/rules"
    # A new group comes with rules of STACKIT's choosing.
    missing, surplus = _difference({"rules": project.api.list(path)}, rules, ids)
    together(lambda rule: project.api.write("POST", path, _body(rule, ids)), missing)
    together(lambda identifier: project.api.write("DELETE", f"{path}/{identifier}"), surplus)


def _difference(group: Json, wanted: Sequence[Rule], ids: Mapping[str, str]) -> Difference:
    roles = {identifier: role for role, identifier in ids.items()}
    current = {each["id"]: _rule(each, roles) for each in group.get("rules") or []}
    return Difference.between(current, wanted)


def _rule(found: Json, roles: Mapping[str, str]) -> Rule:
    protocol, span, peer = found.get("protocol") or {}, found.get("portRange"), found.get("remoteSecurityGroupId")
    name = _PROTOCOL_NAMES.get(protocol.get("number", -1)) or protocol.get("name") or str(protocol.get("number", "any"))
    ipv6 = found.get("ethertype") == "IPv6"
    everything = (1, 65535) if name in ("tcp", "udp") else None
    return Rule(
        "in" if found["direction"] == "ingress" else "out",
        f"{name} type {found['icmpParameters']['type']}" if found.get("icmpParameters") else name,
        (span["min"], span["max"]) if span else everything,
        None if peer else found.get("ipRange") or ("::/0" if ipv6 else EVERYONE),
        peer and roles.get(peer, peer) + (" over IPv6" if ipv6 else ""),
    )


def _body(rule: Rule, ids: Mapping[str, str]) -> Json:
    body = {
        "direction": "ingress" if rule.direction == "in" else "egress",
        "ethertype": "IPv6" if rule.ipv6 else "IPv4",
        "protocol": PROTOCOL_NUMBERS.get(rule.protocol),
        "portRange": rule.ports and {"min": rule.ports[0], "max": rule.ports[1]},
        "ipRange": rule.cidr,
        "remoteSecurityGroupId": rule.peer and ids[rule.peer],
    }
    return {key: value for key, value in body.items() if value is not None}


def _delete(project: Project, group: Json) -> None:
    members = [each for each in project.api.list("nics") if group["id"] in each.get("securityGroups", [])]
    if members:
        raise blocked_by(title_of(KIND, group), [network.user_of(project, each) for each in members])
    project.delete(KIND, group)
