"""The bastion: replaced when its definition changes, and removed when it is turned off."""

from functools import partial

from ...model.changes import KNOWN_AFTER_APPLY, Change, Plan
from ...model.digest import digest
from ...model.errors import Refusal
from ...model.observation import Server
from ..ledger import Json
from . import attachments, blueprint, floating, groups, references, servers
from .api import FLOATING_IP, GROUP, PORT, SERVER
from .project import Project

_KIND = "bastion"
_BROUGHT_NOTE = "bastion_address"


def name_for(project: Project) -> str:
    return f"{project.cluster.name}-bastion"


def plan(project: Project) -> Plan:
    options, name = project.options.bastion, name_for(project)
    if not options.enabled:
        return _plan_disabled(project)
    found = servers.listing(project).get(name)
    server = servers.server_from(name, found) if found else None
    floating_ip = floating.current(project, floating.BASTION) if options.floating_ip else {}
    floating.check_is_free(project, floating_ip)
    result = Plan(facts={"id": KNOWN_AFTER_APPLY, "address": KNOWN_AFTER_APPLY})
    reason = _why_replace(project, found, server) if found and server else None
    if server and not reason:
        result.facts.update(id=server.id, address=server.private_address)
        if server.state == "stopped":
            result.add(Change("change", _KIND, name, "start it"), partial(servers.start, project, [server]))
    else:
        # Resolved now, so that a working bastion does not go unless its successor can be made.
        make = partial(_make, project, result, blueprint.for_bastion(project), server)
        detail = reason or f"{options.type}, {options.image}"
        result.add(Change("replace" if server else "create", _KIND, name, detail), make)
    if project.expects(FLOATING_IP, floating.BASTION) and (options.floating_address or not options.floating_ip):
        floating.plan_release(project, result, floating.BASTION, keep=floating_ip)

    def port_id() -> str | None:
        exists = result.facts["id"] != KNOWN_AFTER_APPLY
        return project.ledger.recorded(PORT.many).get(attachments.port_name(name)) if exists else None

    if not options.floating_ip:
        # One that someone attached by hand stays.
        brought = project.notes.get(_BROUGHT_NOTE)
        if brought and not _plan_detachment(project, result, port_id(), floating_ip_address=brought):
            del project.notes[_BROUGHT_NOTE]
        return result
    if options.floating_address:
        project.notes[_BROUGHT_NOTE] = options.floating_address
    # A port takes one floating IP, so one that the user brought earlier is handed back first.
    if floating_ip.get("port_id") != port_id():
        _plan_detachment(project, result, port_id())
    floating.plan(project, result, floating.BASTION, floating_ip, port_id)
    return result


def plan_removal(project: Project) -> Plan:
    result, name = Plan(facts={"id": None, "address": None}), name_for(project)
    floating.plan_release(project, result, floating.BASTION)
    project.settle(SERVER)
    doomed = [
        servers.server_from(key, each)
        for key, each in servers.listing(project).items()
        if servers.BASTION_KEY in each["metadata"]
    ]
    if doomed:
        result.add(Change("remove", _KIND, name), partial(_delete, project, doomed))
    else:
        result.steps += attachments.plan_sweep_after(project, [name]).steps
    return result


def _plan_disabled(project: Project) -> Plan:
    name = name_for(project)
    parts = ((SERVER, name), (PORT, attachments.port_name(name)), (FLOATING_IP, floating.BASTION))
    has_any = any(project.expects(kind, each) for kind, each in parts)
    result = plan_removal(project) if has_any else Plan(facts={"id": None, "address": None})
    # Its group could not go while it had a port.
    if project.expects(GROUP, group := groups.name_for(project, "bastion")):
        doomed = [each for each in project.to_remove(GROUP) if project.name_of(GROUP, each) == group]
        result.steps += [project.removal(GROUP, each) for each in doomed]
    return result


def _plan_detachment(project: Project, result: Plan, port_id: str | None, **exactly: str) -> bool:
    """Whether the port has any such floating IP of the user's."""
    attached = references.matching(project, FLOATING_IP, None, port_id=port_id, **exactly) if port_id else []
    theirs = [each for each in attached if not project.owns(FLOATING_IP, each)]
    for each in theirs:
        change = Change("change", FLOATING_IP.title, each["floating_ip_address"], "detach from the bastion")
        result.add(change, partial(floating.attach, project, each, None))
    return bool(theirs)


def _fingerprint(project: Project) -> str:
    """Of what the user wrote, by field, so that a new default replaces nothing and a change can be named."""
    given = project.options.bastion.given() | {"ssh_keys": project.options.ssh_keys}
    fields = ("type", "image", "zone", "user_data", "machine", "ssh_keys")
    return " ".join(
        f"{field}={digest(project.run.record.uid, given[field])[:12]}" for field in fields if given.get(field)
    )


def _why_replace(project: Project, found: Json, server: Server) -> str | None:
    if servers.BASTION_KEY not in found["metadata"]:
        raise Refusal("NameTaken", f"{server.name} is a machine, and the bastion needs that name; remove the machine")
    if server.state in ("failed", "deleting"):
        return f"its server is {server.state}" + (f": {server.fault}" if server.fault else "")
    made_from, wanted = set(found["metadata"][servers.BASTION_KEY].split()), set(_fingerprint(project).split())
    changed = sorted({each.partition("=")[0] for each in made_from ^ wanted})
    return f"{', '.join(changed)} changed" if changed else None


def _delete(project: Project, doomed: list[Server]) -> None:
    servers.delete(project, doomed)
    for change, remove in attachments.plan_server_groups_removal(project, everything=False).steps:
        if change.name.startswith(attachments.server_group_name(_KIND, "")):
            remove()


def _make(project: Project, result: Plan, wanted: blueprint.Blueprint, old: Server | None) -> None:
    name, metadata = name_for(project), {servers.BASTION_KEY: _fingerprint(project)}
    if old:
        _delete(project, [old])
    group = servers.server_group_for(project, _KIND, wanted)
    server = servers.build(project, name, wanted, project.options.bastion.user_data, metadata, group)
    running = servers.wait_until_running(project, name, server)
    result.facts["id"] = running.id
    if not project.options.bastion.floating_ip:
        result.facts["address"] = running.private_address
