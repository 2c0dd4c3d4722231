"""Network, groups, load balancer and five servers on real OpenStack services, beside `openstack.cloud`."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from .measure import PLAYBOOK, ROOT, Figure, faster, line, medians, official_collections, timed

_DESTROY = {"slipway_hosts": "localhost", "slipway_cloud": "openstack", "slipway_name": "bench"}


def rows() -> Iterator[str]:
    if not (lab := os.environ.get("SLIPWAY_OPENSTACK_LAB")):
        yield line("OpenStack: not run, as SLIPWAY_OPENSTACK_LAB names no lab", "", "", "")
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield from _compare(Path(lab).resolve(), Path(scratch))


def _compare(lab: Path, scratch: Path) -> Iterator[str]:
    tally = scratch / "requests"
    tally.touch()
    env = {
        **{key: value for key, value in os.environ.items() if not key.startswith("OS_")},
        "OS_CLIENT_CONFIG_FILE": str(lab / "clouds.yaml"),
        "OS_CLOUD": "lab",
        "SLIPWAY_STATE_DIR": str(scratch / "state"),
        "SLIPWAY_BENCH_REQUESTS": str(tally),
        "PYTHONPATH": str(ROOT / "benchmarks/counter"),
    }

    def play(env: dict[str, str], *arguments: str, expect: str = "") -> Figure:
        return timed([PLAYBOOK, "-i", "localhost,", *arguments], env, lambda: tally.stat().st_size, expect)

    ours = partial(play, env, "benchmarks/openstack.yml")
    official = partial(
        play, env | {"ANSIBLE_COLLECTIONS_PATH": official_collections()}, "benchmarks/baseline/openstack.yml"
    )
    with ExitStack() as afterwards:
        afterwards.callback(official, "-e", "state=absent")
        afterwards.callback(
            play, env, "slipway.cluster.destroy", "-e", json.dumps(_DESTROY | {"slipway_confirm": "bench"})
        )
        yield faster("OpenStack: create, 5 servers", ours(), "`openstack.cloud`", official())
        no_op, theirs = medians(3, partial(ours, expect="changed=0"), partial(official, expect="changed=0"))
        yield faster("OpenStack: no-op", no_op, "`openstack.cloud`", theirs)
