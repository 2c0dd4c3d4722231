"""The Recovery protocol for Talos, whose node API gives and takes snapshots."""

from collections.abc import Callable
from pathlib import Path

from ...model.backup import Shelf
from ...model.observation import Machine
from ...model.protocols import Manifest
from .distribution import BOOTSTRAPPED, TalosDistribution

_UPLOADED = "snapshot_uploaded"


class TalosRecovery(TalosDistribution):
    _snapshot: Path

    def stream_snapshot(self, machine: Machine, write: Callable[[bytes], object]) -> None:
        self._nodes.stream_snapshot(machine, write)

    def schedule_manifests(self, folder: str) -> list[Manifest]:
        """Talos takes no snapshots by itself."""
        return []

    def start_from(self, snapshot: Path, shelf: Shelf) -> None:
        self._snapshot = snapshot

    def found(self, founder: Machine) -> None:
        notes = self._run.record.distribution_notes
        # A second upload would empty the file under a recovery that has begun.
        if notes.get(_UPLOADED) != founder.name:
            self._nodes.upload_snapshot(founder, self._snapshot)
            notes[_UPLOADED] = founder.name
            self._run.save()
        if notes.get(BOOTSTRAPPED) != founder.name:
            self._nodes.bootstrap(founder, recover=True)
            notes[BOOTSTRAPPED] = founder.name
            self._run.say(f"recover etcd on {founder.name}")
