"""The backups that `apply` takes: a first one, and one before each upgrade of the control plane."""

from dataclasses import replace

from ..lifecycle.converge import converge
from ..lifecycle.observer import CONTROL_PLANE, Observer
from ..lifecycle.parts import Parts
from ..model.backup import Recovery
from ..model.digest import digest
from ..model.errors import Rejected, Unknown
from ..planner.steps import Wait
from ..workload.objects import Applier
from .entries import scheduled_folder
from .library import Library

_UPGRADES = ("version", "image")
_PLACE, _UPGRADE = "place", "upgrade"


def converge_with_backups(parts: Parts, recovery: Recovery, applier: Applier) -> list[Wait]:
    run, goal = parts.run, parts.goal
    # Each new backup pushes an old one out, and during a restore that may be the one to try next.
    if run.record.restore or (run.record.founded_at is None and not run.read_only):
        return converge(parts, CONTROL_PLANE)
    library = Library(parts.definition, run)
    due = {_PLACE: _place(parts, library), _UPGRADE: _upgrade(parts)}
    if due[_UPGRADE] not in ("", run.record.backups.get(_UPGRADE)):
        try:
            _take(parts, recovery, library, "before the upgrade", due)
        except (Unknown, Rejected) as error:
            parts.goal = replace(goal, holds_rollouts=True)
            held = Wait(error.reason, f"the upgrade waits for a backup: {error}", patience=0)
            return [held, *converge(parts, CONTROL_PLANE)]
    elif not due[_UPGRADE]:
        run.record.backups.pop(_UPGRADE, None)
    if waits := converge(parts, CONTROL_PLANE):
        return waits
    try:
        if run.record.founded_at is not None:
            applier.apply(recovery.schedule_manifests(scheduled_folder(run.record.uid)))
        if due[_PLACE] != run.record.backups.get(_PLACE):
            _take(parts, recovery, library, "the first with these settings", {_PLACE: due[_PLACE]})
    except (Unknown, Rejected) as error:
        return [Wait(error.reason, f"backups do not work: {error}", patience=0)]
    return []


def _take(parts: Parts, recovery: Recovery, library: Library, why: str, covers: dict[str, str]) -> None:
    run = parts.run
    for change in library.take(recovery, Observer(parts, CONTROL_PLANE).observe(), why, planning=run.read_only):
        run.report(change)
    run.record.backups |= covers
    run.save()


def _place(parts: Parts, library: Library) -> str:
    """When any of this changes, the backups so far are out of reach or mislead."""
    record, backup = parts.run.record, parts.definition.backup
    service = backup and backup.s3 and backup.s3.endpoint
    # The state that holds this digest is itself under the passphrase.
    return digest(record.uid, [service, library.shelf.location(), record.endpoint, library.passphrase])


def _upgrade(parts: Parts) -> str:
    """Tells one upgrade from another, and a held one from one under way. Empty if there is none."""
    record, wanted = parts.run.record, [parts.goal.control_plane.spec[field] for field in _UPGRADES]
    members = [each for each in record.machines.values() if each.control_plane and each.joined_at]
    if all([each.spec[field] for field in _UPGRADES] == wanted for each in members):
        return ""
    return digest(record.uid, [wanted, parts.goal.holds_rollouts])
