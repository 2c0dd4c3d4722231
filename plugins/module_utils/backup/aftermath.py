"""Bringing a restored cluster's idea of its Nodes up to date."""

from collections.abc import Callable
from contextlib import suppress

from ..lifecycle import restoring
from ..lifecycle.executor import wait_for
from ..lifecycle.parts import Parts
from ..model.changes import Change
from ..model.errors import Rejected, Unknown
from ..planner.steps import Wait
from ..workload.api import KubernetesApi

_LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"


def settle(parts: Parts, api: KubernetesApi) -> list[Wait]:
    run = parts.run
    if waits := _until(parts, run.deadline, lambda: _clear_nodes(parts)):
        return waits
    first_seen: dict[str, str] = {}

    def silent_workers() -> list[Wait]:
        """The snapshot calls every Node Ready, so only a heartbeat shows that one is back."""
        beats = {each["metadata"]["name"]: each["spec"].get("renewTime", "") for each in api.items(_LEASES)}
        servers = [each for each in run.record.machines.values() if each.name in running and not each.leaving]
        return [
            Wait("WorkerSilent", f"{each.name} to rejoin")
            for each in servers
            if each.joined_at and first_seen.setdefault(each.name, beats.get(each.name, "")) == beats.get(each.name, "")
        ]

    workers = {name for name, each in run.record.machines.items() if not each.control_plane}
    running = workers & {name for name, server in parts.cloud.servers().items() if server.state == "running"}
    patience = run.clock.now() + parts.goal.health.unhealthy_after
    silent = _until(parts, min(run.deadline, patience), silent_workers)
    if run.clock.now() < patience:
        return silent
    for wait in silent:
        run.warn(f"gave up waiting for {wait.message}; it is healed like any other machine")
    return []


def _clear_nodes(parts: Parts) -> list[Wait]:
    run, nodes = parts.run, parts.workload.nodes()
    restoring.retire_stranded_workers(parts, nodes)
    stale = restoring.stale_nodes(run.record, nodes)
    for node in stale:
        # The cloud controller may get there first.
        with suppress(Rejected):
            if not node.deleting:
                parts.workload.delete_node(node.name)
                run.report(Change("remove", "node", node.name, "its machine is gone"))
    return [Wait("NodeDeleting", f"the stale Node {node.name} to go") for node in stale]


def _until(parts: Parts, deadline: float, attempt: Callable[[], list[Wait]]) -> list[Wait]:
    said = set()
    while True:
        try:
            waits = attempt()
        except (Unknown, Rejected) as error:
            waits = [wait_for(error)]
        if not waits or parts.run.clock.now() >= deadline:
            return waits
        if waits[0].reason not in said:
            said.add(waits[0].reason)
            parts.run.say(f"waiting for {waits[0].message}")
        parts.run.sleep(1)
