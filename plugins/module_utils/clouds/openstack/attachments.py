"""Ports, volumes and server groups: made before their server, and so in need of their own clean-up.

A port or volume is named `<server>.<suffix>`. No server's name has a dot.
"""

from collections.abc import Callable, Collection
from functools import partial

from ...model.changes import Change, Plan
from ...model.errors import Rejected
from ...model.options.openstack import RootVolume
from ..ledger import Json
from .api import PORT, SERVER, SERVER_GROUP, VOLUME, Kind
from .project import Project, Step, add_together

_BUSY = ("creating", "downloading", "reserved", "attaching", "detaching", "deleting", "in-use")


def port_name(server: str, index: int = 0) -> str:
    return f"{server}.{index}"


def server_group_name(pool: str, policy: str) -> str:
    return f"{pool}.{policy}"


def make_volume(project: Project, name: str, wanted: RootVolume, zone: str | None, image_id: str | None) -> str:
    body = {
        "size": wanted.size,
        "volume_type": wanted.type,
        "availability_zone": zone if wanted.zone == "machine" else wanted.zone,
        "imageRef": image_id,
    }
    identifier = str(project.ensure(VOLUME, name, body)["id"])
    if (state := _settled(project, identifier, name)) != "available":
        raise Rejected("VolumeFailed", f"Cinder could not make the volume {name}: it is {state}")
    return identifier


def server_group_id(project: Project, pool: str, policy: str) -> str:
    return str(project.ensure(SERVER_GROUP, server_group_name(pool, policy), {"policies": [policy]})["id"])


def sweep(project: Project, servers: Collection[str]) -> None:
    """What these servers, which are gone, have left behind."""
    for _, remove in plan_sweep_after(project, servers).steps:
        remove()


def plan_sweep_after(project: Project, servers: Collection[str]) -> Plan:
    return _plan(project, lambda server: server in servers)


def plan_sweep(project: Project) -> Plan:
    """What no server uses or is about to use."""
    record = project.run.record
    awaited = {name for name, machine in record.machines.items() if machine.server_id is None}
    return _plan(project, lambda server: server not in awaited and not project.expects(SERVER, server), detached=True)


def plan_removal(project: Project) -> Plan:
    return _plan(project, None)


def plan_server_groups_removal(project: Project, *, everything: bool) -> Plan:
    groups = project.to_remove(SERVER_GROUP) if everything or project.expects(SERVER_GROUP) else []
    return Plan([project.removal(SERVER_GROUP, each) for each in groups if everything or not each["members"]])


def _plan(project: Project, is_gone: Callable[[str], bool] | None, *, detached: bool = False) -> Plan:
    """Unless it is for all, the record tells which kinds to list, so that a run with nothing to sweep asks nothing."""

    def is_loose(name: str) -> bool:
        return "." in name and (is_gone is None or is_gone(name.partition(".")[0]))

    steps = [
        _removal(project, kind, each)
        for kind in (PORT, VOLUME)
        if is_gone is None or any(map(is_loose, project.expected(kind)))
        for each in project.to_remove(kind)
        if is_loose(project.name_of(kind, each))
        and not (detached and (each.get("device_id") or each.get("attachments")))
    ]
    result = Plan()
    add_together(result, steps)
    return result


def _removal(project: Project, kind: Kind, resource: Json) -> Step:
    name = project.name_of(kind, resource)
    return Change("remove", kind.title, name), partial(_delete, project, kind, resource, name)


def _delete(project: Project, kind: Kind, resource: Json, name: str) -> None:
    if kind is PORT:
        project.delete(PORT, resource)
        return
    # Nova deletes the volumes of a server that it had attached them to, in its own time.
    if _settled(project, resource["id"], name) != "gone":
        project.api.delete(VOLUME, resource["id"])
    if (state := _settled(project, resource["id"], name)) != "gone":
        raise Rejected("VolumeFailed", f"Cinder could not delete the volume {name}: it is {state}")
    project.ledger.forget(VOLUME.many, resource["id"])


def _settled(project: Project, identifier: str, name: str) -> str:
    def look() -> str | None:
        state = str((project.api.get(VOLUME, identifier) or {}).get("status", "gone"))
        return None if state in _BUSY else state

    return project.api.wait(f"the volume {name}", look)
