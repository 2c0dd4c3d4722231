"""Timing commands against each other."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
PLAYBOOK = str(Path(sys.executable).with_name("ansible-playbook"))
# The bundle that holds the official collections. They run on this environment's ansible-core, as Slipway does.
_BUNDLE = "ansible==15.0.0"


@dataclass(frozen=True)
class Figure:
    seconds: float
    requests: float


def official_collections() -> str:
    target = ROOT / ".dev/baseline"
    if not (target / "ansible_collections").is_dir():
        options = ["--quiet", "--no-deps", "--no-compile", "--ignore-requires-python", f"--target={target}"]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, _BUNDLE], check=True)
    return str(target)


def timed(command: Sequence[str], env: Mapping[str, str], requests: Callable[[], int], expect: str = "") -> Figure:
    before, started = requests(), time.perf_counter()
    done = subprocess.run(
        command, env=env, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - started
    if done.returncode or expect not in done.stdout:
        raise RuntimeError(f"{' '.join(command)} did not do as expected:\n{done.stdout}{done.stderr}")
    return Figure(seconds, requests() - before)


def medians(rounds: int, *measurements: Callable[[], Figure]) -> list[Figure]:
    """They take turns, so that a change in the machine's load hits all alike."""
    columns = zip(*([measure() for measure in measurements] for _ in range(rounds)), strict=True)
    return [
        Figure(median(each.seconds for each in column), median(each.requests for each in column)) for column in columns
    ]


def row(work: str, ours: Figure, theirs: Figure | None = None) -> str:
    cells = [work, f"{ours.seconds:.2f} s", f"{ours.requests:.0f}", "", "", ""]
    if theirs:
        cells[3:] = [f"{theirs.seconds:.2f} s", f"{theirs.requests:.0f}", f"{theirs.seconds / ours.seconds:.1f}x"]
    return f"| {' | '.join(cells)} |"


HEAD = "| Work | Slipway | Requests | Official collection | Requests | Faster by |\n|---|---|---|---|---|---|"
