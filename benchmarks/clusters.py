"""A sandbox with an inventory, as a benchmark handles it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from sandbox import journal, launcher
from sandbox.settings import Latency, Settings, Timing

from .measure import PLAYBOOK, ROOT, Figure, timed

Definition = dict[str, Any]


def example(name: str, control_plane: int = 3, **workers: object) -> Definition:
    """One of `examples/`, with other sizes."""
    definition: Definition = yaml.safe_load((ROOT / f"examples/{name}.yml").read_text())["clusters"]["hosts"]["demo"]
    definition["slipway_control_plane"]["replicas"] = control_plane
    definition["slipway_workers"]["general"] |= workers
    return definition


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.inventory = folder / "inventory"
        self.inventory.mkdir()
        self._sandbox = launcher.connect(folder)
        self.env = {**os.environ, **self._sandbox.env}

    def define(self, **clusters: Definition) -> None:
        (self.inventory / "hosts.yml").write_text(yaml.safe_dump({"clusters": {"hosts": clusters}}))

    def lift_quotas(self, *resources: str) -> None:
        for resource in resources:
            self._sandbox.control("POST", "/faults", {"kind": "limit", "resource": resource, "value": -1})

    def requests(self) -> int:
        return (self.folder / journal.FILE).read_bytes().count(b"\n")

    def play(self, playbook: str | Path, *arguments: str, expect: str = "") -> Figure:
        name = str(playbook) if isinstance(playbook, Path) else f"slipway.cluster.{playbook}"
        return timed([PLAYBOOK, "-i", str(self.inventory), name, *arguments], self.env, self.requests, expect)

    def no_op(self, *arguments: str) -> Figure:
        return self.play("apply", *arguments, expect="changed=0")


@contextmanager
def site(timing: Timing = "slow", latency: Latency = "none") -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as scratch:
        launcher.up(Path(scratch), Settings(timing, latency, True))
        try:
            yield Site(Path(scratch))
        finally:
            launcher.down(Path(scratch))
