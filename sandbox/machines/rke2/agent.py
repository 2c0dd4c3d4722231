"""rke2-agent.service"""

import asyncio

from sandbox.machines import tasks
from sandbox.machines.kube.cluster import Cluster
from sandbox.machines.kube.kubelet import Kubelet
from sandbox.machines.machine import Machine
from sandbox.machines.rke2 import join
from sandbox.machines.rke2.config import Config


async def run(machine: Machine, ready: asyncio.Event) -> None:
    config = Config(machine)
    supervisor = join.SupervisorClient(machine, config, user="node")

    async def enrol() -> Kubelet:
        await supervisor.trust()
        facts = await supervisor.call("config")
        join.check_ports(machine, config.node_ip, facts, is_server=False)
        settings = config.kubelet(facts, static_pods=[])
        issued = await supervisor.call("kubelet-certificates", join.enrolment(machine, config))
        return Kubelet(machine, machine.clusters[facts["id"]], settings, join.save_credentials(machine.disk, issued))

    async def find_cluster() -> Cluster:
        return machine.clusters[(await supervisor.call("config"))["id"]]

    kubelet = await tasks.retry(machine, "join", enrol)
    ready.set()
    await kubelet.run(find_cluster)
