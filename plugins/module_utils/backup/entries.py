"""What is on a shelf, as the files' names tell it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from ..model.clock import timestamp
from ..model.errors import Refusal
from ..model.options.base import suggestion

_OURS = re.compile(r"(?P<time>\d{8}T\d{6}Z)-(?P<owner>[0-9a-f]{8})(?P<undone>-undone)?\.backup")
_SCHEDULED = re.compile(r"scheduled-(?P<owner>[0-9a-f]{8})/[^/]+-(?P<time>\d{10})(\.zip)?")


@dataclass(frozen=True, order=True)
class Entry:
    taken_at: float
    name: str
    owner: str
    """The start of its cluster's UID."""
    scheduled: bool
    """A distribution's own snapshot, which has no state with it."""
    undone: bool = False
    """What a rollback discarded, which comes back only by name."""


def owner_of(uid: str) -> str:
    return uid[:8]


def name_for(uid: str, now: float, *, undone: bool = False) -> str:
    return f"{re.sub('[-:]', '', timestamp(now))}-{owner_of(uid)}{'-undone' if undone else ''}.backup"


def scheduled_folder(uid: str) -> str:
    return f"scheduled-{owner_of(uid)}"


def entries_among(names: list[str]) -> list[Entry]:
    """Oldest first. Other files are neither restored nor removed."""
    found = []
    for name in names:
        if match := _OURS.fullmatch(name):
            with suppress(ValueError):
                taken_at = datetime.fromisoformat(match["time"]).timestamp()
                found.append(Entry(taken_at, name, match["owner"], scheduled=False, undone=bool(match["undone"])))
        elif match := _SCHEDULED.fullmatch(name):
            found.append(Entry(float(match["time"]), name, match["owner"], scheduled=True))
    return sorted(found)


def with_state(entries: list[Entry], owner: str) -> list[Entry]:
    return [each for each in entries if each.owner == owner and not each.scheduled]


def choose(entries: list[Entry], wanted: str | None, uid: str | None, location: str) -> Entry:
    """The one that is named, else the cluster's newest. `uid` is None if neither state nor cloud tells it."""
    if not entries:
        raise Refusal("BackupMissing", f"there is no backup in {location}; check slipway_backup")
    if wanted:
        by_name = {each.name: each for each in entries}
        if (chosen := by_name.get(wanted.removeprefix(location.rstrip("/") + "/"))) is None:
            raise Refusal("BackupMissing", f"there is no {wanted} in {location}; {suggestion(wanted, by_name)}")
    else:
        chosen = max(entries, key=lambda each: (uid is None or each.owner == owner_of(uid), not each.undone, each))
    if uid and chosen.owner != owner_of(uid):
        raise foreign(chosen.name, uid)
    return chosen


def foreign(name: str, uid: str) -> Refusal:
    return Refusal(
        "ForeignBackup", f"{name} is a backup of another cluster than this one, whose UID is {uid}; choose its own"
    )
