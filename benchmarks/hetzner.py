"""A cluster of six machines on the sandbox's Hetzner, beside the same resources kept by `hetzner.hcloud`."""

from collections.abc import Iterator
from functools import partial

from .clusters import example, site
from .measure import PLAYBOOK, faster, medians, official_collections, row, timed


def rows() -> Iterator[str]:
    with site() as box:
        box.define(demo=example("hetzner-rke2", replicas=3))
        # The official playbook's servers have no user data, so they boot nothing.
        official = partial(
            timed,
            [PLAYBOOK, "-i", "localhost,", "benchmarks/baseline/hetzner.yml"],
            box.env | {"ANSIBLE_COLLECTIONS_PATH": official_collections()},
            box.requests,
        )
        official()
        box.play("apply")
        no_op, theirs, plan, status = medians(
            3,
            box.no_op,
            partial(official, expect="changed=0"),
            partial(box.no_op, "--check", "--diff"),
            partial(box.play, "status"),
        )
    yield faster("Hetzner: no-op `apply`, 6 machines", no_op, "`hetzner.hcloud`", theirs)
    yield row("Hetzner: `apply --check --diff`", plan, "the no-op", no_op)
    yield row("Hetzner: `status`", status, "the no-op", no_op)
