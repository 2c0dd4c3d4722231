"""Seeded schedules of edits, faults and kills. The world checks every write; the end state is checked here."""

import os
import random
import signal
from contextlib import suppress

import pytest
from ansible_collections.slipway.cluster.plugins.module_utils.model.errors import Refusal, Rejected, Unknown

from tests.support.harness import DiskFull, Harness, interrupt_at
from tests.support.world import Killed

SCHEDULES = int(os.environ.get("SLIPWAY_SCHEDULES", "200"))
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


def random_weather(world, dice):
    """Trouble with the cloud that lasts for a while."""
    if dice.random() < 0.4:
        world.calm()
    match dice.randrange(9):
        case 0:
            world.listing_lag = dice.choice([2, 25])
        case 1:
            world.burst = (world.time + dice.choice([1, 40]), dice.choice([Unknown, Rejected]))
        case 2:
            world.quota = len(world.existing) + dice.randint(0, 1)
        case 3:
            world.full_zone = dice.choice(world.zones)
        case 4:
            world.partition(dice.choice(world.zones))


def now_and_then(world, dice):
    if (roll := dice.random()) < 0.02:
        random_fault(world, dice)
    elif roll < 0.03:
        world.burst = (world.time + dice.choice([1, 40]), dice.choice([Unknown, Rejected]))
    elif roll < 0.04:
        world.partition(dice.choice([None, None, *world.zones]))


def recover(harness):
    """With faults over and the brake off, a few runs must get there."""
    world, record = harness.world, harness.store.load()
    world.calm()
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
            assert refusal.reason in ("VersionDowngrade", "VersionSkipped")
            harness.define(version=f"v1.{harness.store.load().newest_minor}.0")
    assert reasons == set()
    harness.assert_converged()


def run_faulty_schedule(seed):
    dice, harness = random.Random(seed), Harness()
    world = harness.world
    world.joins_by_address, world.needs_bootstrap = dice.choice([(False, False), (True, False), (False, True)])
    for _ in range(dice.randint(2, 6)):
        random_edit(harness, dice, broken=True)
        if dice.random() < 0.5:
            random_fault(world, dice)
        random_weather(world, dice)
        world.blocked_drains = dice.random() < 0.15
        world.on_sleep = lambda: now_and_then(world, dice)
        failure = dice.choice([Killed, Killed, Unknown, DiskFull])
        interrupt_at(world, dice.randint(0, 80 if failure is Killed else 30), failure)
        harness.define(timeout=dice.choice([2, 15, 120]))
        try:
            with suppress(Killed, DiskFull, Unknown, Rejected):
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


def run_schedule(seed):
    def give_up(*_):
        raise AssertionError("it does not end")

    # Only time on the processor counts, and this is some hundred times what a schedule takes.
    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 15)
    try:
        (run_faulty_schedule if seed % 10 else run_clean_schedule)(seed)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@pytest.mark.parametrize("seed", [894, 942, 1996, 2592, 3354, 3355, 4862])
def test_schedules_that_have_found_faults(seed):
    run_schedule(seed)


@pytest.mark.parametrize("first", range(0, SCHEDULES, BATCH))
def test_schedules(first):
    for seed in range(first, first + BATCH):
        try:
            run_schedule(seed)
        except Exception as failure:
            failure.add_note(f"seed {seed}")
            raise
