"""Each job in memory, interrupted before and after each of its writes, must end as if it had not been."""

from contextlib import suppress
from copy import deepcopy
from itertools import count

import pytest
from ansible_collections.slipway.cluster.plugins.module_utils.model.errors import Unknown

from tests.support.harness import DiskFull, Harness, interrupt_at
from tests.support.world import Killed

EDITS = {
    "grow": {"control_plane": {"replicas": 5}, "workers": {"w": {"replicas": 3}}},
    "shrink": {"control_plane": {"replicas": 1}, "workers": {"w": {"replicas": 0}}},
    "upgrade": {"version": "v1.34.0"},
}
# How machines find their cluster: as with RKE2 through the endpoint or by address, and as with Talos.
FOUNDINGS = ["endpoint", *(pytest.param(each, marks=pytest.mark.slow) for each in ("address", "bootstrap"))]


def ready_for(job, founding):
    harness = Harness(workers={"w": {"replicas": 1}})
    world = harness.world
    world.joins_by_address, world.needs_bootstrap = founding == "address", founding == "bootstrap"
    if job != "create":
        harness.created().define(**EDITS.get(job, {}))
    if job == "heal":
        for pool in ("control-plane", "w"):
            world.strike(harness.names(pool)[0], "crash")
        world.sleep(60)
    return harness


def finished(harness, job):
    if job == "destroy":
        harness.destroy()
    else:
        assert harness.apply() == set()
        harness.assert_converged()
    return harness.end_state()


@pytest.mark.parametrize("failure", [Killed, Unknown, DiskFull], ids=["kill", "no reply", "full disk"])
@pytest.mark.parametrize("job", ["create", *EDITS, "heal", "destroy"])
@pytest.mark.parametrize("founding", FOUNDINGS)
def test_rule_3_the_next_run_finishes_an_interrupted_one(founding, job, failure, record_property):
    start = ready_for(job, founding)
    clean = finished(deepcopy(start), job)
    for moment in count():
        harness = deepcopy(start)
        interrupt_at(harness.world, moment, failure)
        with suppress(failure):
            harness.destroy() if job == "destroy" else harness.apply()
        if not harness.world.interrupted:
            break
        harness.world.calm()
        assert finished(harness, job) == clean, f"at moment {moment}"
    assert moment > 0
    record_property("interruptions", moment)
