"""Network interfaces. Each server's is made first: it carries the security groups, and can be attached only once."""

from collections.abc import Collection, Iterable, Sequence

from ...model.changes import Change, Plan
from ...model.definition import CONTROL_PLANE
from ..together import together
from . import targets
from .api import Json
from .project import POOL_LABEL, TITLES, Project, name_of

KIND = "nics"


def recorded(project: Project, name: str) -> Json | None:
    identifier = project.ledger.recorded(KIND).get(name)
    return project.confirm(KIND, identifier) if identifier else None


def ensure(project: Project, name: str, network_id: str, groups: Sequence[str], pool: str | None) -> Json:
    """A repeated order gets the same interface, so the cloud cannot give it a second working server."""
    if nic := recorded(project, name):
        return nic
    body: Json = {"name": name, "securityGroups": list(groups), "labels": {POOL_LABEL: pool} if pool else {}}
    if not groups:
        del body["securityGroups"]
    return project.create(KIND, name, body, f"networks/{network_id}/")


def may_have_spares(project: Project) -> bool:
    """Whether the record alone shows an interface without a machine."""
    record = project.run.record
    used = {*record.machines, *record.standalone, project.name_for("bastion"), targets.placeholder_name(project)}
    return bool(project.ledger.recorded(KIND).keys() - used)


def plan_release(project: Project, servers: Collection[str]) -> Plan:
    """Frees those that have no server, of the names in `servers`, and are not waiting for one."""
    waiting = {name for name, machine in project.run.record.machines.items() if machine.server_id is None}
    used = {*servers, *waiting, project.name_for("bastion"), targets.placeholder_name(project)}
    nics, result = project.ours(KIND), Plan()
    for name, identifier in project.ledger.recorded(KIND).items():
        if identifier not in {each["id"] for each in nics} and name not in used:
            project.ledger.forget(KIND, identifier)
    if spares := [each for each in nics if name_of(each) not in used and not each.get("device")]:
        names = ", ".join(sorted(map(name_of, spares)))
        result.add(Change("remove", TITLES[KIND], names), lambda: release(project, spares))
    return result


def plan_removal(project: Project) -> Plan:
    """Once all machines have gone."""
    others = (project.name_for("bastion"), targets.placeholder_name(project))
    result = Plan()
    # In a plan the servers are still there, and their interfaces go with them.
    spares = [each for each in project.to_remove(KIND) if name_of(each) not in others and not each.get("device")]
    project.plan_deletion(result, KIND, spares)
    return result


def release(project: Project, nics: Iterable[Json]) -> None:
    nics = list(nics)
    targets.withdraw(project, [each["ipv4"] for each in nics if each["labels"].get(POOL_LABEL) == CONTROL_PLANE])
    together(lambda nic: project.delete(KIND, nic), nics)
