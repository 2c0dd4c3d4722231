"""The loop under the real ansible-rulebook: how soon it acts, what a quiet cluster costs, and whether it grows."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from sandbox import journal

from .clusters import Site, example, site
from .measure import PLAYBOOK, Figure, line, medians, row

_RULEBOOK = str(Path(PLAYBOOK).with_name("ansible-rulebook"))
_DEFAULT_RESYNC = 600
_FLEET, _MINUTES = 10, 10
# Ten times as often as by default, so that a leak in each run would show.
_FLEET_RESYNC = 60


def promptness_rows() -> Iterator[str]:
    with site() as box:
        box.define(demo=example("hetzner-rke2", replicas=3))
        box.play("apply")
        with _loop(box, _DEFAULT_RESYNC):
            _wait_for_runs(box, 1)
            no_op, edit = medians(3, box.no_op, partial(_edit, box))
        with _loop(box, resync=5):
            _wait_for_runs(box, 1)
            before, runs = box.requests(), _runs(box)
            _wait_for_runs(box, runs + 3)
            each = (box.requests() - before) / (_runs(box) - runs)
    yield row("Loop: from a saved edit to the first cloud write", edit, "a no-op `apply`", no_op)
    hourly = f"{each * 3600 / _DEFAULT_RESYNC:.0f} requests"
    yield line(f"Loop: a quiet hour, calculated from resyncs of {each:.0f} requests", hourly, "", "")


def memory_rows() -> Iterator[str]:
    with site() as box:
        box.define(**{f"c{number}": example("hetzner-rke2", 1, replicas=0) for number in range(_FLEET)})
        box.play("apply", "--forks=3")
        with _loop(box, _FLEET_RESYNC) as process:
            _wait_for_runs(box, _FLEET)
            minutes = [median(_megabytes(process) for _ in range(12)) for _ in range(_MINUTES)]
            work = f"Loop: memory after {_MINUTES} minutes with {_FLEET} clusters, {_runs(box)} runs"
    yield line(
        work, f"{minutes[-1]:.0f} MB", f"its first minute: {minutes[0]:.0f} MB", f"{minutes[-1] / minutes[0]:.2f}x"
    )


@contextmanager
def _loop(box: Site, resync: int) -> Iterator[psutil.Process]:
    settings = {"SLIPWAY_INVENTORY": str(box.inventory), "SLIPWAY_RESYNC": str(resync)}
    command = [_RULEBOOK, "-r", "slipway.cluster.reconcile", "-i", str(box.inventory), "-E", ",".join(settings)]
    env = box.env | settings | {"PYTHONUNBUFFERED": "1", "TMPDIR": str(box.folder)}
    with (
        (box.folder / "rulebook.log").open("w") as log,
        subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def _runs(box: Site) -> int:
    return (box.folder / "rulebook.log").read_text().count("PLAY RECAP")


def _wait_for_runs(box: Site, count: int) -> None:
    deadline = time.monotonic() + 300
    while _runs(box) < count:
        if time.monotonic() > deadline:
            raise TimeoutError("the loop did not act")
        time.sleep(0.2)
    time.sleep(2)


def _edit(box: Site) -> Figure:
    before, runs, definition = box.requests(), _runs(box), example("hetzner-rke2", replicas=3)
    rule = {"protocol": "tcp", "port": 1000 + runs, "cidrs": ["192.0.2.0/24"]}
    definition["slipway_hetzner"]["firewall"] = {"rules": [rule]}
    saved_at = time.time()
    box.define(demo=definition)
    _wait_for_runs(box, runs + 1)
    sent = journal.read(box.folder)[before:]
    first = next(index for index, each in enumerate(sent) if each["method"] != "GET")
    return Figure(sent[first]["time"] - saved_at, first + 1)


def _megabytes(process: psutil.Process) -> float:
    time.sleep(5)
    return process.memory_info().rss / 1e6
