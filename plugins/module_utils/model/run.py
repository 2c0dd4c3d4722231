"""One run's hold on one cluster: its record, its time budget, and what it has changed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from . import pki
from .changes import Change, Plan
from .clock import Clock
from .errors import Unknown
from .protocols import Store
from .record import Condition, KeyPair, Keys, Record


@dataclass
class Run:
    record: Record
    store: Store
    clock: Clock
    deadline: float
    read_only: bool
    say: Callable[[str], None]
    base_folder: Path = field(default_factory=Path)
    """Where relative paths in the definition start."""
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _saved: str = ""

    @property
    def keys(self) -> Keys:
        if self.record.keys is None:
            raise Unknown("NotFounded", "the cluster has no keys yet")
        return self.record.keys

    @property
    def endpoint(self) -> tuple[str, int]:
        if self.record.endpoint is None:
            raise Unknown("NoEndpoint", "the cluster has no endpoint yet; its load balancer's module sets it")
        return self.record.endpoint

    def client_certificate(self, authority: KeyPair, groups: list[str]) -> KeyPair:
        """Made for this task alone, so that a run never depends on the state of a kubeconfig."""
        now = self.clock.now()
        return pki.new_client(authority, "slipway", groups, now, max(self.deadline - now, 0) + pki.DAY)

    def save(self) -> None:
        if not self.read_only and (current := self.record.model_dump_json()) != self._saved:
            self.store.save(self.record)
            self._saved = current

    def mark_saved(self) -> None:
        self._saved = self.record.model_dump_json()

    def before_write(self) -> None:
        if self.read_only:
            raise RuntimeError("a write was attempted in a run that must not change anything")
        self.store.renew()

    def sleep(self, seconds: float) -> None:
        """Wait, keeping the lock alive, and stop if the playbook has gone."""
        while seconds > 0:
            self.clock.sleep(min(seconds, 5))
            seconds -= 5
            if not self.read_only:
                self.store.renew()

    def report(self, change: Change) -> None:
        self.changes.append(change)
        self.say(f"would {change}" if self.read_only else str(change))

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def carry_out(self, plan: Plan) -> None:
        for change, make in plan.steps:
            if not self.read_only:
                make()
            self.report(change)

    def set_condition(self, kind: str, holds: bool | None, reason: str = "", message: str = "") -> None:
        conditions = self.record.status.conditions
        current = Condition(
            status="Unknown" if holds is None else "True" if holds else "False",
            reason=reason or kind,
            message=message,
            since=self.clock.now(),
        )
        if kind in conditions and conditions[kind].status == current.status:
            current.since = conditions[kind].since
        conditions[kind] = current
