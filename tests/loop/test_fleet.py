"""Several clusters under one real ansible-rulebook, and one cluster under two."""

import re

import pytest

from tests.loop.rulebook import Rulebook, is_whole, save, small_cluster
from tests.support.lifecycle import assert_whole, deployment
from tests.support.sandbox import Sandbox


@pytest.fixture
def sandbox(tmp_path):
    with Sandbox.up(tmp_path / "sandbox") as sandbox:
        yield sandbox


def spells_of_work(log):
    """From each run's first task after it got the lock, to the task that frees it."""
    times = re.findall(r"(?m)^(\S+ \S+) p=.*TASK \[.*(?:Infrastructure|Give the verdict and unlock)\]", log.read_text())
    return list(zip(times[::2], times[1::2], strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("store", [pytest.param("kubernetes", marks=pytest.mark.xdist_group("state")), "directory"])
def test_two_loops_never_act_on_a_cluster_at_once(sandbox, tmp_path, store, request):
    namespace = request.getfixturevalue("namespace") if store == "kubernetes" else None
    inventory, cluster = tmp_path / "inventory", small_cluster(sandbox, tmp_path, "shop", namespace=namespace)
    save(inventory, cluster)
    logs = [tmp_path / f"{name}.log" for name in ("one", "other")]
    envs = [cluster.env | {"ANSIBLE_LOG_PATH": str(log)} for log in logs]
    with Rulebook(inventory, envs[0]) as one, Rulebook(inventory, envs[1]) as other:
        one.until(lambda: is_whole(cluster) and one.runs(cluster) and other.runs(cluster), "the cluster")
        save(inventory, cluster.define(workers={"general": {"type": cluster.other_type}}))
        one.until(lambda: is_whole(cluster), "the rollout")
        one.until(lambda: all("Give the verdict" in log.read_text() for log in logs), "each loop to have worked")
        assert "the cluster is locked by" in one.output + other.output

        assert one.metric("slipway_run_errors_total") + other.metric("slipway_run_errors_total") == 0
        (inventory / "shop.yml").unlink()
        for loop in (one, other):
            loop.let_go("shop has no usable definition")

    assert_whole(cluster)
    moments = [moment for spell in sorted(each for log in logs for each in spells_of_work(log)) for moment in spell]
    assert len(moments) >= 4
    assert moments == sorted(moments)
    creates = [each["path"] for each in sandbox.requests() if each["method"] == "POST" and each["token"]]
    assert [sum(path.endswith(kind) for path in creates) for kind in ("/servers", "/networks")] == [3, 1]


@pytest.mark.slow
def test_stuck_rollout_holds_back_the_next_but_not_its_healing(sandbox, tmp_path):
    inventory = tmp_path / "inventory"
    first, second = (small_cluster(sandbox, tmp_path, name) for name in ("first", "second"))
    second.define(workers={"spare": first.variables["slipway_workers"]["general"]})
    for cluster in (first, second):
        save(inventory, cluster)
    with Rulebook(inventory, first.env) as loop:
        loop.until(lambda: is_whole(first) and is_whole(second), "the clusters")
        first.kubectl("apply", "-f", "-", stdin=deployment("shop", 1))
        first.kubectl("create", "poddisruptionbudget", "budget", "--selector=app=shop", "--min-available=1")
        loop.until(lambda: first.get("pdb/budget")["status"]["currentHealthy"], "the pod")
        loop.rest()
        runs, outdated, (victim,) = loop.runs(first), second.machines("general"), second.machines("spare")

        save(inventory, first.define(workers={"general": {"type": first.other_type}}))
        loop.until(lambda: len(first.machines("general")) == 2, "the first rollout to start")
        save(inventory, second.define(workers={"general": {"type": second.other_type}}))
        loop.until(lambda: loop.metric("slipway_rollouts", state="waiting"), "the second to wait")
        sandbox.crash(victim)
        loop.until(lambda: set(second.machines("spare")) - {victim} and victim not in second.servers(), "healing")
        loop.until(lambda: loop.runs(first) > runs, "the first rollout's run to be out of time")
        loop.until(lambda: "'Requeue'" in loop.output, "its next run", timeout=5)
        assert second.machines("general") == outdated

        first.kubectl("delete", "pdb/budget")
        loop.until(lambda: is_whole(first) and is_whole(second), "both rollouts")
        assert "TurnToRoll" in loop.output
