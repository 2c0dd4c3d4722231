"""Which cluster runs when, and which may roll. No I/O: time and chance are passed in."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from random import Random

from .settings import Settings

_FIRST_BACK_OFF = 5.0
_LONGEST_BACK_OFF = 300.0
_JITTER = 0.2
# Whatever a run asks for, the lock stays free long enough for someone else to take it.
_BREATHER = 1.0


class Reason(StrEnum):
    START = "Start"
    DEFINITION = "DefinitionChanged"
    UNHEALTHY = "NodeUnhealthy"
    GRACE_ENDED = "GracePeriodEnded"
    UNREACHABLE = "ApiUnreachable"
    CERTIFICATE = "CertificateRequested"
    TURN = "TurnToRoll"
    REQUEUE = "Requeue"
    RETRY = "Retry"
    RESYNC = "Resync"


_URGENT = {Reason.UNHEALTHY, Reason.GRACE_ENDED, Reason.UNREACHABLE}


class Rollout(Enum):
    BARRED = auto()
    """It is not founded yet, or its user holds its rollouts."""
    NONE = auto()
    WAITING = auto()
    RUNNING = auto()
    FAILING = auto()


@dataclass(frozen=True)
class Flight:
    """A run that was asked for and has not ended."""

    cluster: str
    run: str
    reasons: frozenset[Reason]
    may_roll: bool
    started_at: float


@dataclass
class _Entry:
    due: dict[Reason, float] = field(default_factory=dict)
    rollout: Rollout = Rollout.BARRED
    in_line_since: float = math.inf
    was_offered_turn: bool = False
    has_failed: bool = False
    failures: int = 0
    not_before: float = 0.0
    suspended: bool = False


class WorkQueue:
    def __init__(self, settings: Settings, now: Callable[[], float], chance: Random) -> None:
        self._settings = settings
        self._now = now
        self._chance = chance
        self._entries: dict[str, _Entry] = {}
        self.flights: dict[str, Flight] = {}
        """They outlast a cluster's removal, so that one which comes straight back does not run twice at once."""

    def add(self, cluster: str) -> None:
        self._entries[cluster] = _Entry({Reason.START: self._now()})

    def remove(self, cluster: str) -> None:
        del self._entries[cluster]

    def suspend(self, cluster: str) -> None:
        """It does not run until it is added again, but a rollout that it has begun keeps its turn."""
        self._entries[cluster].suspended = True

    def trigger(self, cluster: str, reason: Reason) -> None:
        entry = self._entries[cluster]
        entry.due[reason] = min(entry.due.get(reason, math.inf), self._now())
        if reason is Reason.DEFINITION:
            # The edit may be the cure.
            entry.failures, entry.not_before = 0, 0.0

    def note_rollout(self, cluster: str, rollout: Rollout) -> None:
        entry = self._entries[cluster]
        entry.rollout = rollout
        entry.in_line_since = min(entry.in_line_since, self._now()) if rollout is Rollout.WAITING else math.inf

    def ready(self) -> list[str]:
        """The clusters that could start now: healing first, then those in line to roll, then the longest due."""

        def rank(cluster: str) -> tuple[bool, float, float]:
            entry = self._entries[cluster]
            return _URGENT.isdisjoint(self._due(entry)), entry.in_line_since, min(entry.due.values(), default=math.inf)

        idle = [name for name, entry in self._entries.items() if name not in self.flights]
        rested = [name for name in idle if self._now() >= self._entries[name].not_before]
        return sorted((name for name in rested if self._reasons(self._entries[name])), key=rank)

    def has_room(self) -> bool:
        return len(self.flights) < self._settings.max_runs

    def start(self, cluster: str) -> Flight | None:
        """None if there is no reason left, as when the cluster before it took the last turn to roll."""
        entry = self._entries[cluster]
        if not (reasons := self._reasons(entry)):
            return None
        run = f"run-{self._chance.getrandbits(64):016x}"
        flight = Flight(cluster, run, frozenset(reasons), self._may_roll(entry, reasons), self._now())
        entry.due = {reason: moment for reason, moment in entry.due.items() if reason not in reasons}
        entry.was_offered_turn = flight.may_roll
        self.flights[cluster] = flight
        return flight

    def finish(self, cluster: str, *, failed: bool, requeue_at: float | None = None) -> None:
        now, entry = self._now(), self._entries.get(cluster)
        del self.flights[cluster]
        if entry is None:
            return
        entry.has_failed, entry.failures = failed, entry.failures + 1 if failed else 0
        delay = min(_FIRST_BACK_OFF * 2 ** min(entry.failures - 1, 16), _LONGEST_BACK_OFF) if failed else _BREATHER
        entry.not_before = 0.0 if Reason.DEFINITION in entry.due else now + delay
        entry.due |= {
            Reason.RETRY: now if failed else math.inf,
            Reason.REQUEUE: math.inf if requeue_at is None else requeue_at,
            Reason.RESYNC: now + self._settings.resync * self._chance.uniform(1, 1 + _JITTER),
        }

    def is_overdue(self, flight: Flight) -> bool:
        return self._now() >= flight.started_at + self._settings.run_deadline

    @property
    def depth(self) -> int:
        """How many clusters have a run due that has not started."""
        return sum(bool(self._reasons(entry)) for entry in self._entries.values())

    def rollout_of(self, cluster: str) -> Rollout:
        return self._state(self._entries[cluster])

    def _state(self, entry: _Entry) -> Rollout:
        return Rollout.FAILING if entry.rollout is Rollout.RUNNING and entry.has_failed else entry.rollout

    def _due(self, entry: _Entry) -> set[Reason]:
        return {reason for reason, moment in entry.due.items() if moment <= self._now()}

    def _reasons(self, entry: _Entry) -> set[Reason]:
        if entry.suspended:
            return set()
        has_turn = entry.rollout is Rollout.WAITING and not entry.was_offered_turn and self._has_free_turn()
        return self._due(entry) | ({Reason.TURN} if has_turn else set())

    def _may_roll(self, entry: _Entry, reasons: set[Reason]) -> bool:
        """Only a run can tell whether an edit outdates machines, so one that might takes a turn while it lasts."""
        if entry.rollout in (Rollout.RUNNING, Rollout.FAILING):
            return True
        might = entry.rollout is Rollout.NONE and not reasons.isdisjoint({Reason.START, Reason.DEFINITION})
        return (might or entry.rollout is Rollout.WAITING) and self._has_free_turn()

    def _has_free_turn(self) -> bool:
        states = {name: self._state(entry) for name, entry in self._entries.items()}
        taken = {name for name, state in states.items() if state is Rollout.RUNNING}
        taken |= {name for name, flight in self.flights.items() if flight.may_roll}
        return Rollout.FAILING not in states.values() and len(taken) < self._settings.max_rollouts
