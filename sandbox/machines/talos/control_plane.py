"""A control-plane node's Kubernetes components, on top of its own etcd member."""

import asyncio
import json
from functools import partial

from sandbox.machines import tasks
from sandbox.machines.kube import api as kube
from sandbox.machines.kube import control_plane
from sandbox.machines.kube.cluster import Cluster, Server
from sandbox.machines.machine import Machine
from sandbox.machines.talos import endpoint, manifests
from sandbox.machines.talos.config import SECRETS, Config
from sandbox.machines.talos.member import EtcdService


class ControlPlaneNode:
    def __init__(self, machine: Machine, config: Config, member: EtcdService) -> None:
        self._machine = machine
        self._config = config
        self._member = member
        self._node_ip = config.node_ip()
        self._is_voter = asyncio.Event()
        self.api_ready = asyncio.Event()
        authority = config.authority("cluster.ca")
        settings = control_plane.Settings(
            server_ca=authority,
            client_ca=authority,
            request_header_ca=config.authority("cluster.aggregatorCA"),
            service_account_key=machine.disk.write(f"{SECRETS}/service.key", config.pem("cluster.serviceAccount.key")),
            names=[str(config.endpoint.host), *config.own_names(), *config.get("cluster.apiServer.certSANs", [])],
            pod_cidr=",".join(config.get("cluster.network.podSubnets", ["10.244.0.0/16"])),
            service_cidr=",".join(config.get("cluster.network.serviceSubnets", ["10.96.0.0/12"])),
            domain=config.get("cluster.network.dnsDomain", "cluster.local"),
            kubeconfig=f"{SECRETS}/kubeconfig",
            api_server_flags={
                flag: machine.disk.write(f"{SECRETS}/{flag}.json", json.dumps(content))
                for flag, content in _api_server_files(config).items()
            },
        )
        self._components = control_plane.ControlPlane(machine, member.etcd, settings)
        self.admin_tls = self._components.admin_tls

    async def run(self) -> None:
        await self._member.prepare(self.admin_tls)
        while True:
            self._is_voter.clear()
            # The API server outlives its member, with its port open and its requests hanging.
            await tasks.race(self._run_api_server(), self._member.run(self._serve))

    async def _run_api_server(self) -> None:
        await self._is_voter.wait()
        await self._components.run_api_server()

    async def _serve(self, cluster: Cluster) -> None:
        machine = self._machine
        server = Server(machine, self._node_ip)
        self._is_voter.set()
        async with kube.connect(machine.host.address, self.admin_tls) as api:
            with cluster.serving(server):
                await tasks.retry(machine, "kube-apiserver", partial(api.get, "/readyz"))
                cluster.service_uid = await tasks.retry(machine, "kube-apiserver", partial(endpoint.service_uid, api))
                machine.log("kube-apiserver", "ready")
                server.api_ready.set()
                self.api_ready.set()
                try:
                    creating = manifests.apply(machine, self._config, api, self._components.kubeconfig)
                    await tasks.race(self._lead(api, cluster), tasks.forever(creating))
                finally:
                    self.api_ready.clear()

    async def _lead(self, api: kube.Api, cluster: Cluster) -> None:
        async with cluster.leadership:
            self._machine.log("talos", "running the cluster's controllers")
            nodes = kube.Mirror(api, kube.NODES)
            await tasks.race(nodes.run(self._machine), self._components.run_controllers(api, cluster, nodes))


def _api_server_files(config: Config) -> dict[str, kube.Object]:
    """By the flag that names each."""
    providers = [
        {kind: {"keys": [{"name": name, "secret": secret}]}}
        for kind, name in (("secretbox", "key2"), ("aescbc", "key1"))
        if (secret := config.get(f"cluster.{kind}EncryptionSecret"))
    ]
    return {
        "encryption-provider-config": {
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "EncryptionConfiguration",
            "resources": [{"resources": ["secrets"], "providers": [*providers, {"identity": {}}]}],
        },
        "admission-control-config-file": {
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "AdmissionConfiguration",
            "plugins": config.get("cluster.apiServer.admissionControl", []),
        },
    }
