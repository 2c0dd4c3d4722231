"""Seeded schedules of edits, faults and kills. The world checks every write; the end state is checked here."""

import os
import random
from contextlib import suppress

import pytest
from ansible_collections.slipway.cluster.plugins.module_utils.model.errors import Refusal, Unknown

from tests.support.harness import Harness, interrupt_at
from tests.support.world import Killed

SCHEDULES = int(os.environ.get("SLIPWAY_SCHEDULES", "100"))
BATCH = 50


def random_edit(harness, dice, broken=False):
    minor = int(harness.definition["version"].split(".")[1])
    pool = dice.choice(["control_plane", "workers"])
    setting = dice.choice(
        [
            {"replicas": dice.choice([1, 3, 5] if pool == "control_plane" else [0, 1, 2, 5])},
            {"replicas": dice.choice([1, 3] if pool == "control_plane" else [3, 7])},
            {"image": dice.choice(["linux", "newer", *(["never-boots", "no-kubelet"] if broken else [])])},
            {"type": dice.choice(["small", "large"])},
            {"zones": dice.sample("abc", dice.randint(1, 3))},
            {"labels": {"tier": dice.choice("xy")}},
            {"max_surge": dice.randint(0, 1)} if pool == "control_plane" else {"max_surge": dice.choice([0, 1, "50%"])},
            {} if pool == "control_plane" else {"max_unavailable": dice.choice([0, 1, "50%"])},
        ]
    )
    harness.define(**{pool: setting if pool == "control_plane" else {"w": setting}})
    if harness.definition["control_plane"]["replicas"] == 1:
        harness.define(control_plane={"max_surge": 1})
    if dice.random() < 0.15:
        harness.define(version=f"v1.{minor + 1}.0")


def random_fault(world, dice):
    """Any fault that leaves etcd able to recover; losing that by our own act is what the world looks for."""
    if not world.existing:
        return
    host, fault = dice.choice(world.existing), dice.choice(["crash", "vanish", "stop", "stop etcd"])
    members = [each for each in world.hosts.values() if each.member]
    sound = [each for each in members if each.votes and each.marks and each is not host]
    if host.pool != "control-plane" and fault == "stop etcd":
        return
    if host.pool != "control-plane" or fault == "stop" or len(sound) > (len(members) + (not host.member)) // 2:
        world.strike(host.name, fault)


def recover(harness):
    """With faults over and the brake off, a few runs must get there."""
    world, record = harness.world, harness.store.load()
    world.on_sleep = world.on_write = lambda *_: None
    world.blocked_drains = False
    harness.define(control_plane={"image": "linux"}, workers={"w": {"image": "linux"}})
    harness.define(health={"max_unhealthy": "100%"}, timeout=3000)
    if record and record.newest_minor:
        harness.define(version=f"v1.{record.newest_minor}.0")
    for _ in range(3):
        world.sleep(3600)
        try:
            if not (reasons := harness.apply()):
                break
        except Refusal as refusal:
            assert refusal.reason == "VersionDowngrade"
            harness.define(version=f"v1.{max(int(each.version.split('.')[1]) for each in world.existing)}.0")
    assert reasons == set()
    harness.assert_converged()


def run_faulty_schedule(seed):
    dice, harness = random.Random(seed), Harness()
    world = harness.world
    world.joins_by_address = dice.random() < 0.3
    for _ in range(dice.randint(2, 6)):
        random_edit(harness, dice, broken=True)
        if dice.random() < 0.5:
            random_fault(world, dice)
        world.blocked_drains = dice.random() < 0.15
        world.on_sleep = lambda: dice.random() < 0.02 and random_fault(world, dice)
        interrupt_at(world, dice.randint(0, 80), dice.choice([Killed, Unknown]))
        harness.define(timeout=dice.choice([2, 15, 120]))
        try:
            with suppress(Killed):
                harness.apply(check=True)
                harness.apply()
        except Refusal as refusal:
            assert refusal.reason in ("VersionSkipped", "VersionSkew", "VersionDowngrade")
            harness.define(version=f"v1.{harness.store.load().newest_minor}.0")
        world.sleep(dice.choice([0, 5, 100]))
    recover(harness)


def run_clean_schedule(seed):
    """Without faults, the limits hold at every write, and the plan is exactly what happens."""
    dice, harness = random.Random(seed), Harness().created()
    world = harness.world
    for _ in range(4):
        minor = harness.definition["version"]
        for _ in range(dice.randint(1, 3)):
            if harness.definition["version"] == minor:
                random_edit(harness, dice)
        sizes = {pool: len(harness.names(pool)) for pool in ("control-plane", "w")}
        assert harness.apply(check=True) == set()
        planned, pools = harness.machine_changes(), harness._parts(True).goal.pools

        def within_limits(*_, sizes=sizes, pools=pools):
            for name, pool in pools.items():
                hosts = [host for host in world.existing if host.pool == name]
                allowance = 1 - pool.max_surge if name == "control-plane" else pool.max_unavailable
                assert len(hosts) <= max(sizes[name], pool.replicas + pool.max_surge), "the surge was exceeded"
                assert sum(host.serves for host in hosts) >= min(sizes[name], pool.replicas - allowance)

        world.on_write = within_limits
        assert harness.apply() == set()
        world.on_write = lambda *_: None
        assert sorted(planned) == sorted(harness.machine_changes())
        harness.assert_converged()


@pytest.mark.parametrize("first", range(0, SCHEDULES, BATCH))
@pytest.mark.parametrize("schedule", [run_faulty_schedule, run_clean_schedule])
def test_schedules(schedule, first):
    for seed in range(first, first + BATCH):
        try:
            schedule(seed)
        except Exception as failure:
            failure.add_note(f"seed {seed}")
            raise
