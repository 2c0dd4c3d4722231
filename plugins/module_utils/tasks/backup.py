"""The module that takes a backup. It only reads the cluster, so it needs no lock, and no other run keeps it waiting."""

from .. import registry
from ..backup.automatic import converge_with_backups
from ..backup.entries import owner_of
from ..backup.library import Library
from ..lifecycle.admission import check_not_restoring
from ..lifecycle.observer import CONTROL_PLANE, Observer
from ..model.clock import timestamp
from ..model.definition import Definition
from ..model.errors import Refusal
from ..planner.steps import Wait
from ..workload.objects import Applier
from .recovery import BackupOptions
from .session import Session
from .task import Result, artifact


def back_up(session: Session[Definition], options: BackupOptions) -> Result:
    run, library = session.run, Library(session.cluster, session.run)
    result: Result = {} if options.list_only else {"backup": _take(session, library)}
    kept = [
        {"name": each.name, "taken": timestamp(each.taken_at)}
        for each in reversed(library.entries())
        if not session.has_state or each.owner == owner_of(run.record.uid)
    ]
    if options.list_only:
        lines = [f"{each['taken']}  {each['name']}" for each in kept]
        run.say("\n".join([f"{len(kept)} in {library.shelf.location()}", *lines]))
    return result | {"backups": kept} | artifact(session.cluster.name, **result)


def _take(session: Session[Definition], library: Library) -> str:
    run, planning = session.run, session.call.check_mode
    if not session.has_state or run.record.founded_at is None:
        raise Refusal("NotFounded", f"{run.store.location()} has no state of a running cluster to back up")
    check_not_restoring(run.record)
    recovery = registry.recovery_for(session.cluster, run, session.api)
    recovery.check(session.cluster, session.cloud.environment)
    seen = Observer(session.parts, CONTROL_PLANE).observe()
    run.changes += library.take(recovery, seen, "on request", planning=planning)
    for change in run.changes:
        run.say(f"would {change}" if planning else str(change))
    return run.changes[0].name


def converge_control_plane(session: Session[Definition]) -> list[Wait]:
    recovery = registry.recovery_for(session.cluster, session.run, session.api)
    return converge_with_backups(session.parts, recovery, Applier(session.api, session.run))


def check_settings(session: Session[Definition]) -> None:
    """Only a new cluster needs the place to answer: an outage there must not stop healing."""
    library = Library(session.cluster, session.run)
    if not session.has_state:
        library.entries()
