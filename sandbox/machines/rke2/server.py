"""rke2-server.service"""

import asyncio
import secrets
from functools import partial

from sandbox.machines import etcd, pki, tasks
from sandbox.machines.kube import api as kube
from sandbox.machines.kube import control_plane
from sandbox.machines.kube.cluster import Cluster, Server
from sandbox.machines.kube.kubelet import Kubelet
from sandbox.machines.machine import Failure, Machine
from sandbox.machines.rke2 import authorities, join, manifests, members, snapshots
from sandbox.machines.rke2.config import DATA, Config
from sandbox.machines.rke2.supervisor import Supervisor
from sandbox.machines.rke2.tokens import Token


async def run(machine: Machine, ready: asyncio.Event) -> None:
    config = Config(machine)
    config.check_profile()
    joined = None
    if config.text("server") and not machine.disk.has(f"{snapshots.DATABASE}/member/wal"):
        supervisor = join.SupervisorClient(machine, config, user="server")
        joined = await tasks.retry(machine, "join", partial(_bootstrap, machine, config, supervisor))
    authorities.generate_missing(machine.disk)
    await ServerUnit(machine, config, ready).run(joined)


async def _bootstrap(machine: Machine, config: Config, supervisor: join.SupervisorClient) -> kube.Object:
    """Take the cluster's keys; its facts."""
    await supervisor.trust()
    shared = await supervisor.call("server-bootstrap")
    if differing := [key for key, value in config.critical().items() if shared["critical"][key] != value]:
        raise Failure(f"critical configuration value mismatch between servers: {', '.join(differing)}")
    authorities.adopt(machine.disk, shared["files"])
    return dict(await supervisor.call("config"))


class ServerUnit:
    def __init__(self, machine: Machine, config: Config, ready: asyncio.Event) -> None:
        self._machine = machine
        self._config = config
        self._ready = ready
        self._server = Server(machine, config.node_ip)
        self._is_voter = asyncio.Event()
        disk, critical = machine.disk, config.critical()
        self._token = Token.parse(config.text("token") or disk.remember(f"{DATA}/server/token", secrets.token_hex(16)))
        authority = partial(authorities.authority, disk)
        self._etcd = snapshots.member(machine, config)
        settings = control_plane.Settings(
            server_ca=authority("server-ca"),
            client_ca=authority("client-ca"),
            request_header_ca=authority("request-header-ca"),
            service_account_key=disk.path(f"{authorities.TLS}/{authorities.SERVICE_KEY}"),
            names=[config.node_name, config.node_ip, *config.split("tls-san")],
            pod_cidr=critical["cluster-cidr"],
            service_cidr=critical["service-cidr"],
            domain=critical["cluster-domain"],
            kubeconfig="/etc/rancher/rke2/rke2.yaml",
        )
        self._control_plane = control_plane.ControlPlane(machine, self._etcd, settings)

    async def run(self, joined: kube.Object | None) -> None:
        peers = await tasks.retry(self._machine, "join", partial(self._add_learner, joined)) if joined else []
        if not peers and not self._etcd.has_data:
            self._machine.log("rke2", "founding a new cluster")
        # The API server outlives a removed member, with its port open and its requests hanging.
        await tasks.race(self._run_api_server(), tasks.forever(self._run_member(peers)))

    async def _add_learner(self, facts: kube.Object) -> list[etcd.Member]:
        join.check_ports(self._machine, self._config.node_ip, facts, is_server=True)
        via = self._machine.clusters[facts["id"]].live_member()
        for member in await self._etcd.members(via):
            if member.name.rpartition("-")[0] == self._config.node_name and member.name != self._etcd.name:
                raise Failure(f"duplicate node name found: etcd already has the member {member.name}")
        peers = await self._etcd.add_as_learner(via)
        self._machine.log("join", f"added to etcd as the learner {self._etcd.name}")
        return peers

    async def _run_api_server(self) -> None:
        await self._is_voter.wait()
        await self._control_plane.run_api_server()

    async def _run_member(self, peers: list[etcd.Member]) -> None:
        await tasks.race(self._etcd.run(peers), self._serve())
        self._machine.log("rke2", "this member has been removed from etcd; its kubelet and supervisor have stopped")

    async def _serve(self) -> None:
        machine = self._machine
        status = await tasks.retry(machine, "etcd", self._etcd.status)
        cluster_id = status["header"]["cluster_id"]
        cluster = machine.clusters.setdefault(cluster_id, Cluster())
        cluster.node_ips[self._etcd.peer_url] = self._config.node_ip
        if status.get("isLearner"):
            await tasks.retry(machine, "etcd", lambda: self._etcd.promote(cluster.live_member()))
        machine.log("etcd", f"{self._etcd.name} is a voter")
        self._is_voter.set()
        await tasks.retry(machine, "etcd", partial(snapshots.save_keys, machine, self._etcd, self._token))
        async with kube.connect(machine.host.address, self._control_plane.admin_tls) as api:
            supervisor = Supervisor(self._server, self._config, self._token, cluster_id, api)
            with cluster.serving(self._server):
                async with supervisor.serving(pki.server_context(self._control_plane.serving)):
                    await tasks.retry(machine, "kube-apiserver", partial(api.get, "/readyz"))
                    machine.log("kube-apiserver", "ready")
                    self._server.api_ready.set()
                    await tasks.race(
                        self._run_node(api, cluster, supervisor),
                        tasks.forever(tasks.race(self._lead(api, cluster), self._server.gone.wait())),
                        snapshots.keep_schedule(machine, self._config, self._etcd, api),
                        tasks.forever(manifests.apply(machine, api, self._control_plane.kubeconfig)),
                    )

    async def _run_node(self, api: kube.Api, cluster: Cluster, supervisor: Supervisor) -> None:
        machine, config = self._machine, self._config
        settings = config.kubelet(supervisor.cluster_facts, static_pods=["etcd", "kube-apiserver"])
        issued = await tasks.retry(machine, "join", partial(supervisor.enrol, **join.enrolment(machine, config)))
        kubelet = Kubelet(machine, cluster, settings, join.save_credentials(machine.disk, issued))

        async def announce() -> None:
            await kubelet.registered.wait()
            metadata = members.node_metadata(self._etcd.name, config.node_ip)
            await tasks.retry(machine, "rke2", partial(api.patch, f"{kube.NODES}/{config.node_name}", metadata))
            self._ready.set()

        await tasks.race(kubelet.run(self._server), tasks.forever(announce()))

    async def _lead(self, api: kube.Api, cluster: Cluster) -> None:
        async with cluster.leadership:
            self._machine.log("rke2", "running the cluster's controllers")
            nodes = kube.Mirror(api, kube.NODES)
            controller = members.MemberController(self._machine, api, cluster, self._etcd, nodes)
            await tasks.race(
                nodes.run(self._machine),
                kube.control(self._machine, "member controller", controller.step, nodes),
                self._control_plane.run_controllers(api, cluster, nodes),
            )
