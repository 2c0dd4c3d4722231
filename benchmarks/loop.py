"""The loop under the real ansible-rulebook: how soon it acts, what a quiet cluster costs, and whether it grows."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import psutil
import yaml

from sandbox import journal, launcher
from sandbox.settings import Settings

from .measure import PLAYBOOK, Figure, medians, row, timed

_RULEBOOK = str(Path(PLAYBOOK).with_name("ansible-rulebook"))
_DEFAULT_RESYNC = 600
_FLEET, _MINUTES = 10, 10
# Ten times as often as by default, so that a leak in each run would show.
_FLEET_RESYNC = 60


class _Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.inventory = folder / "inventory"
        self.inventory.mkdir()
        self.log = folder / "rulebook.log"
        self.env = {**os.environ, **launcher.connect(folder).env, "SLIPWAY_INVENTORY": str(self.inventory)}

    def define(self, names: list[str], machines: int, port: int = 1000) -> None:
        pool = {"type": "cx33", "image": "ubuntu-24.04", "replicas": machines // 2}
        rule = {"protocol": "tcp", "port": port, "cidrs": ["192.0.2.0/24"]}
        definition = {
            "slipway_cloud": "hetzner",
            "slipway_distribution": "rke2",
            "slipway_version": "v1.34.3",
            "slipway_hetzner": {"locations": ["fsn1", "nbg1", "hel1"], "firewall": {"rules": [rule]}},
            "slipway_control_plane": pool | {"replicas": machines - machines // 2},
            "slipway_workers": {"general": pool},
        }
        group = {"hosts": dict.fromkeys(names), "vars": definition}
        (self.inventory / "hosts.yml").write_text(yaml.safe_dump({"clusters": group}))

    def requests(self) -> int:
        return len(journal.read(self.folder))

    def apply(self, *arguments: str, expect: str = "") -> Figure:
        command = [PLAYBOOK, "-i", str(self.inventory), "slipway.cluster.apply", *arguments]
        return timed(command, self.env, self.requests, expect)

    def runs(self) -> int:
        return self.log.read_text().count("PLAY RECAP")

    @contextmanager
    def loop(self, resync: int = _DEFAULT_RESYNC) -> Iterator[psutil.Process]:
        variables = "SLIPWAY_INVENTORY,SLIPWAY_RESYNC"
        command = [_RULEBOOK, "-r", "slipway.cluster.reconcile", "-i", str(self.inventory), "-E", variables]
        env = self.env | {"SLIPWAY_RESYNC": str(resync), "PYTHONUNBUFFERED": "1", "TMPDIR": str(self.folder)}
        with (
            self.log.open("w") as log,
            subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
        ):
            try:
                yield psutil.Process(process.pid)
            finally:
                process.kill()

    def wait_for_runs(self, count: int) -> None:
        _wait_until(lambda: self.runs() >= count)
        time.sleep(2)


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the loop did not act")
        time.sleep(0.2)


@contextmanager
def _bench() -> Iterator[_Bench]:
    with tempfile.TemporaryDirectory() as scratch:
        launcher.up(Path(scratch), Settings("slow", "none", True))
        try:
            yield _Bench(Path(scratch))
        finally:
            launcher.down(Path(scratch))


def rows() -> Iterator[str]:
    yield from promptness_rows()
    yield from memory_rows()


def promptness_rows() -> Iterator[str]:
    with _bench() as bench:
        bench.define(["demo"], machines=6)
        bench.apply()
        with bench.loop():
            bench.wait_for_runs(1)
            no_op, edit = medians(5, partial(bench.apply, expect="changed=0"), partial(_edit, bench))
        yield row("Loop: no-op `apply`, 6 machines", no_op)
        yield row(f"Loop: saved edit to first cloud write, {edit.seconds / no_op.seconds:.1f}x that", edit)
        with bench.loop(resync=5):
            bench.wait_for_runs(1)
            before, runs = bench.requests(), bench.runs()
            bench.wait_for_runs(runs + 3)
            each = (bench.requests() - before) / (bench.runs() - runs)
        hourly = each * 3600 / _DEFAULT_RESYNC
        yield f"| Loop: a quiet hour, as 6 resyncs of {each:.0f} requests | | {hourly:.0f} | | | |"


def _edit(bench: _Bench) -> Figure:
    before, runs, saved_at = bench.requests(), bench.runs(), time.time()
    bench.define(["demo"], machines=6, port=1000 + runs)
    _wait_until(lambda: bench.runs() > runs)
    time.sleep(2)
    sent = journal.read(bench.folder)[before:]
    first = next(index for index, each in enumerate(sent) if each["method"] != "GET")
    return Figure(sent[first]["time"] - saved_at, first + 1)


def memory_rows() -> Iterator[str]:
    with _bench() as bench:
        bench.define([f"c{number}" for number in range(_FLEET)], machines=1)
        bench.apply("--forks=3")
        with bench.loop(_FLEET_RESYNC) as process:
            bench.wait_for_runs(_FLEET)
            minutes = [median(_megabytes(process) for _ in range(12)) for _ in range(_MINUTES)]
            runs = bench.runs()
    series = ", ".join(f"{each:.1f}" for each in minutes)
    yield f"| Loop: MB resident in each minute, {_FLEET} clusters, {runs} runs: {series} | | | | | |"


def _megabytes(process: psutil.Process) -> float:
    time.sleep(5)
    return process.memory_info().rss / 1e6
