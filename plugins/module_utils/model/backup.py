"""What backup and restore need from a place to keep files, and from a distribution."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from .errors import Refusal
from .observation import Machine
from .protocols import Distribution, Manifest

STAGED = "restoring"
"""The shelf's folder for what a new machine fetches during a restore."""
CHUNK = 1 << 20


class Shelf(Protocol):
    """One cluster's backups. A file is there whole, or not at all."""

    def location(self, name: str = "") -> str: ...

    def names(self) -> list[str]:
        """With their folders, as in `folder/file`."""

    def put(self, name: str, source: Path) -> None: ...

    def get(self, name: str, target: Path) -> None: ...

    def remove(self, name: str) -> None: ...

    def link(self, name: str) -> str:
        """A URL that needs no credentials."""


class Recovery(Distribution, Protocol):
    """A distribution whose founder starts from a snapshot, and never from nothing."""

    def stream_snapshot(self, machine: Machine, write: Callable[[bytes], object]) -> None: ...

    def schedule_manifests(self, folder: str) -> list[Manifest]:
        """The objects that it needs to put snapshots of its own into that folder of the shelf."""

    def start_from(self, snapshot: Path, shelf: Shelf) -> None:
        """Refuse a snapshot that the keys do not fit, and get it ready for a founder. Can be repeated."""


def damaged(name: str, why: str) -> Refusal:
    return Refusal(
        "BackupDamaged", f"{name} cannot be restored: {why}. Choose an earlier one with -e slipway_from=NAME"
    )
