"""Timing commands against each other."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
PLAYBOOK = str(Path(sys.executable).with_name("ansible-playbook"))
# The bundle that holds the official collections. They run on this environment's ansible-core, as Slipway does.
_BUNDLE = "ansible==15.0.0"


@dataclass(frozen=True)
class Figure:
    seconds: float
    requests: float = 0
    megabytes: float = 0
    """The most that any one of its processes held."""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" + (f", {self.requests:.0f} requests" if self.requests else "")


def official_collections() -> str:
    target = ROOT / ".dev/baseline"
    if not (target / "ansible_collections").is_dir():
        options = ["--quiet", "--no-deps", "--no-compile", "--ignore-requires-python", f"--target={target}"]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, _BUNDLE], check=True)
    return str(target)


def timed(command: Sequence[str], env: Mapping[str, str], requests: Callable[[], int], expect: str = "") -> Figure:
    before, started = requests(), time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=env, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if process.returncode or expect not in output:
        raise RuntimeError(f"{' '.join(command)} did not do as expected:\n{output}")
    return Figure(seconds, requests() - before, usage.ru_maxrss / 1024)


def medians(rounds: int, *measurements: Callable[[], Figure]) -> list[Figure]:
    """They take turns, so that a change in the machine's load hits all alike."""
    columns = zip(*([measure() for measure in measurements] for _ in range(rounds)), strict=True)
    return [Figure(*map(median, zip(*map(astuple, column), strict=True))) for column in columns]


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def row(work: str, ours: Figure, yardstick: str, theirs: Figure) -> str:
    return line(work, ours, f"{yardstick}: {theirs}", f"{ours.seconds / theirs.seconds:.2f}x the time")


def faster(work: str, ours: Figure, yardstick: str, theirs: Figure) -> str:
    return line(work, ours, f"{yardstick}: {theirs}", f"{theirs.seconds / ours.seconds:.1f}x faster")


HEAD = "| Work | Slipway | Against | Ratio |\n|---|---|---|---|"
