"""Steps that the end-to-end stories share."""

import random
import time
from collections import Counter
from contextlib import suppress
from itertools import islice

import psutil

from tests.support.cluster import eventually
from tests.support.writer import Writer


def is_ready(node):
    return any(each["type"] == "Ready" and each["status"] == "True" for each in node["status"]["conditions"])


def assert_whole(cluster):
    """The cloud, Kubernetes and etcd all agree with the definition."""
    pools = {
        "control-plane": cluster.variables["slipway_control_plane"],
        **cluster.variables.get("slipway_workers", {}),
    }
    machines, nodes = cluster.state["machines"], cluster.nodes()
    assert Counter(each["pool"] for each in machines.values()) == +Counter(
        {name: pool["replicas"] for name, pool in pools.items()}
    )
    assert set(nodes) == set(machines) == set(cluster.servers())
    for node in nodes.values():
        assert is_ready(node) and node["spec"]["providerID"] and not node["spec"].get("unschedulable")
        assert not any("uninitialized" in taint["key"] for taint in node["spec"].get("taints", []))
        assert node["status"]["nodeInfo"]["kubeletVersion"].startswith(cluster.variables["slipway_version"])
    members = cluster.call("cluster_info")["members"]
    assert sorted(each["node"] for each in members) == sorted(cluster.machines("control-plane"))


def converge_as_planned(cluster, record_property, cause, before=lambda: None):
    """Plan and apply under a stream of writes. The plan must name the cause, and the very machines that then change."""
    with Writer(cluster) as writer:
        before()
        planned = cluster.plan().machine_changes
        applied = cluster.apply().machine_changes
    assert any(cause in detail for _, _, detail in planned), planned
    assert sorted(change[:2] for change in planned) == sorted(change[:2] for change in applied)
    assert_whole(cluster)
    record_property("writes", f"{writer.count} acknowledged, none lost, longest gap {writer.longest_gap:.1f} s")
    return applied


def wait_until_not_ready(cluster, name):
    eventually(lambda: name not in (nodes := cluster.nodes()) or not is_ready(nodes[name]), f"{name} to be not Ready")


def deployment(name, replicas, **pod):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": name, "image": name}], **pod}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def kill_at_random(cluster, seed, playbook, *arguments):
    """Three runs, each ended with its workers by kill -9, a moment after a step that the seed picks."""
    dice, kills = random.Random(f"{seed} {cluster.cloud} {cluster.distribution}"), 0
    for _ in range(3):
        with cluster.start(playbook, *arguments) as process:
            steps = (line for line in process.stdout if line.startswith(f"{cluster.name}: "))
            list(islice(steps, dice.randint(1, 4)))
            time.sleep(dice.uniform(0, 0.4))
            for each in (process, *psutil.Process(process.pid).children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        kills += process.returncode < 0
    assert kills
    return kills


def read_until(process, text):
    """Follow a running playbook up to the first line that has this text."""
    seen = []
    for line in process.stdout:
        seen.append(line)
        if text in line:
            return line
    raise AssertionError(f"the run ended without {text!r}:\n{''.join(seen)}")
