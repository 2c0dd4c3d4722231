"""Ports, volumes and server groups: made before their server, and so in need of their own clean-up.

A port or volume is named `<server>.<suffix>`. No server's name has a dot.
"""

from collections.abc import Collection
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
    return str(project.ensure(SERVER_GROUP, f"{pool}.{policy}", {"policies": [policy]})["id"])


def plan_sweep(project: Project, *, of: Collection[str] | None = None, everything: bool = False) -> Plan:
    """Remove what no server uses or is about to use: all of it, or that `of` some servers which are gone."""
    found = [
        (kind, each, name.partition(".")[0])
        for kind in (PORT, VOLUME)
        if everything or _has_loose_ends(project, kind, of)
        for each in project.to_remove(kind)
        if "." in (name := project.name_of(kind, each))
    ]
    kept = set() if everything else _in_use(project)
    doomed = [(kind, each) for kind, each, server in found if (server in of if of else server not in kept)]
    result = Plan()
    add_together(result, [_removal(project, kind, each) for kind, each in doomed])
    return result


def plan_server_groups_removal(project: Project, *, everything: bool) -> Plan:
    groups = project.to_remove(SERVER_GROUP) if everything or project.expects(SERVER_GROUP) else []
    return Plan([project.removal(SERVER_GROUP, each) for each in groups if everything or not each["members"]])


def _in_use(project: Project) -> set[str]:
    record = project.run.record
    awaited = {name for name, machine in record.machines.items() if machine.server_id is None}
    pending = {key.partition("/")[2] for key in record.pending if key.startswith(f"{SERVER.many}/")}
    return awaited | pending | project.ledger.recorded(SERVER.many).keys()


def _has_loose_ends(project: Project, kind: Kind, of: Collection[str] | None) -> bool:
    """From the record alone, so that a run with nothing to sweep asks nothing."""
    record = project.run.record
    names = [key.partition("/")[2] for key in (*record.resources, *record.pending) if key.startswith(f"{kind.many}/")]
    servers = {name.partition(".")[0] for name in names if "." in name}
    return bool(servers.intersection(of) if of else servers - _in_use(project))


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
