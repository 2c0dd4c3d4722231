"""Shows a dead kubelet early, under fast timing.

Shortening the controller manager's grace period would do that too, but healthy Nodes would then flap whenever the
cores are busy or etcd elects a leader. This marks only Nodes whose kubelet has really stopped.
"""

import time

from sandbox.machines.kube.api import Api, Mirror, condition, condition_of, control, node_condition, path_of
from sandbox.machines.kube.cluster import Cluster
from sandbox.machines.machine import Machine


async def run(machine: Machine, api: Api, cluster: Cluster, nodes: Mirror, pods: Mirror) -> None:
    async def step() -> None:
        grace = machine.timing.dead_kubelet
        for node in nodes:
            died = cluster.dead_kubelets.get(node["metadata"]["uid"])
            if grace is None or died is None or time.monotonic() - died < grace:
                continue
            if condition_of(node, "Ready").get("status") != "Unknown":
                unknown = node_condition(
                    "Ready", "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status."
                )
                await api.patch(f"{path_of('nodes', node)}/status", {"status": {"conditions": [unknown]}})
            for pod in pods:
                is_here = pod["spec"].get("nodeName") == node["metadata"]["name"]
                if is_here and condition_of(pod, "Ready").get("status") == "True":
                    not_ready = {"status": {"conditions": [condition("Ready", "False")]}}
                    await api.patch(f"{path_of('pods', pod)}/status", not_ready)

    await control(machine, "node monitor", step, nodes)
