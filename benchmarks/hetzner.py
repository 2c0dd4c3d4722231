"""A cluster of six machines on the sandbox's Hetzner, beside the same resources kept by `hetzner.hcloud`."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sandbox import journal, launcher
from sandbox.settings import Settings

from .measure import PLAYBOOK, medians, official_collections, row, timed

_THREE_WORKERS = '{"slipway_workers": {"general": {"replicas": 3, "type": "cx33", "image": "ubuntu-24.04"}}}'


def rows() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        # The official playbook's servers have no user data, so they boot nothing.
        folder = Path(scratch)
        launcher.up(folder, Settings("slow", "none", True))
        try:
            yield from _compare(folder)
        finally:
            launcher.down(folder)


def _compare(folder: Path) -> Iterator[str]:
    env = {**os.environ, **launcher.connect(folder).env}
    run = partial(timed, requests=lambda: len(journal.read(folder)))
    ours = [PLAYBOOK, "-i", "examples/hetzner-rke2.yml", "-e", _THREE_WORKERS]
    apply = partial(run, [*ours, "slipway.cluster.apply"], env)
    official = partial(
        run,
        [PLAYBOOK, "-i", "localhost,", "benchmarks/baseline/hetzner.yml"],
        env | {"ANSIBLE_COLLECTIONS_PATH": official_collections()},
    )
    official()
    apply()
    no_op, theirs, plan, status = medians(
        5,
        partial(apply, expect="changed=0"),
        partial(official, expect="changed=0"),
        partial(run, [*ours, "slipway.cluster.apply", "--check", "--diff"], env, expect="changed=0"),
        partial(run, [*ours, "slipway.cluster.status"], env),
    )
    yield row("Hetzner: no-op `apply`, 6 machines", no_op, theirs)
    yield row("Hetzner: `apply --check --diff`", plan)
    yield row("Hetzner: `status`", status)
