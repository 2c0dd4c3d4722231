"""RKE2's controllers for Nodes: they remove etcd members on request, and report who votes."""

import time

from sandbox.machines.etcd import Etcd, Member
from sandbox.machines.kube import api as kube
from sandbox.machines.kube.api import Api, Mirror, Object
from sandbox.machines.kube.cluster import Cluster
from sandbox.machines.machine import Failure, Machine
from sandbox.machines.rke2.supervisor import SECRETS, password_secret

ETCD_ROLE = "node-role.kubernetes.io/etcd"
MEMBER_NAME = "etcd.rke2.cattle.io/node-name"
MEMBER_ADDRESS = "etcd.rke2.cattle.io/node-address"
REMOVE = "etcd.rke2.cattle.io/remove"
REMOVED = "etcd.rke2.cattle.io/removed-node-name"
FINALIZER = "wrangler.cattle.io/managed-etcd-controller"
REFUSAL = "not enough started members"


def node_metadata(member_name: str, node_ip: str) -> Object:
    """The patch that a server applies to its own Node."""
    labels = {ETCD_ROLE: "true", "node-role.kubernetes.io/control-plane": "true"}
    return {"metadata": {"labels": labels, "annotations": {MEMBER_NAME: member_name, MEMBER_ADDRESS: node_ip}}}


class MemberController:
    def __init__(self, machine: Machine, api: Api, cluster: Cluster, etcd: Etcd, nodes: Mirror) -> None:
        self._machine = machine
        self._api = api
        self._cluster = cluster
        self._etcd = etcd
        self._nodes = nodes
        self._learners_since: dict[str, float] = {}

    async def step(self) -> None:
        members = await self._etcd.members()
        for node in self._nodes:
            with kube.reporting(self._machine, f"member controller: Node {node['metadata']['name']}"):
                await self._sync(node, members)
        for learner in (member for member in members if member.is_learner):
            since = self._learners_since.setdefault(learner.id, time.monotonic())
            if time.monotonic() - since > self._machine.timing.stalled_learner:
                await self._remove(learner)

    async def _sync(self, node: Object, members: list[Member]) -> None:
        metadata = node["metadata"]
        has_finalizer = FINALIZER in metadata.get("finalizers", [])
        is_server = ETCD_ROLE in metadata.get("labels", {})
        if kube.is_deleted(node):
            if has_finalizer:
                if is_server:
                    await self._remove_member_of(node)
                await self._patch(node, {"$deleteFromPrimitiveList/finalizers": [FINALIZER]})
            return
        if not has_finalizer:
            await self._adopt(node)
        if is_server:
            await self._report_vote(node, self._member_of(node, members))
            if metadata.get("annotations", {}).get(REMOVE, "").lower() == "true":
                await self._remove_on_request(node)

    async def _adopt(self, node: Object) -> None:
        # The garbage collector then frees the name when the Node goes.
        with kube.ignoring(404):
            secret = f"{SECRETS}/{password_secret(node['metadata']['name'])}"
            await self._api.patch(secret, {"metadata": {"ownerReferences": [kube.owner_reference(node)]}})
        await self._patch(node, {"finalizers": [FINALIZER]})

    async def _remove_on_request(self, node: Object) -> None:
        annotations = node["metadata"]["annotations"]
        if REMOVED in annotations and annotations.get(MEMBER_NAME) in (None, annotations[REMOVED]):
            return
        if MEMBER_NAME not in annotations or MEMBER_ADDRESS not in annotations:
            raise Failure("cannot remove its member without the node-name and node-address annotations")
        try:
            await self._remove_member_of(node)
        except Failure as error:
            if REFUSAL in str(error):
                await self._patch(node, {"annotations": {REMOVE: None}})
            raise
        acknowledgement = {REMOVED: annotations[MEMBER_NAME], MEMBER_NAME: None, MEMBER_ADDRESS: None}
        await self._patch(node, {"annotations": acknowledgement})

    async def _remove_member_of(self, node: Object) -> None:
        if member := self._member_of(node, await self._etcd.members()):
            await self._remove(member)

    async def _remove(self, member: Member) -> None:
        await self._etcd.remove(member)
        self._machine.log("member controller", f"removed {member.name or member.peer_url} from etcd")

    def _member_of(self, node: Object, members: list[Member]) -> Member | None:
        annotations = node["metadata"].get("annotations", {})
        wanted = (annotations.get(MEMBER_NAME), annotations.get(MEMBER_ADDRESS))
        matches = (member for member in members if (member.name, self._cluster.node_ips.get(member.peer_url)) == wanted)
        return next(matches, None)

    async def _report_vote(self, node: Object, member: Member | None) -> None:
        """Membership only: it stays True for a dead voter, as RKE2's may."""
        if member is None:
            verdict = ("False", "NotAMember", "Node is not a member of the etcd cluster")
        elif member.is_learner:
            verdict = ("False", "MemberIsLearner", "Node has not been promoted to voting member of the etcd cluster")
        else:
            verdict = ("True", "MemberNotLearner", "Node is a voting member of the etcd cluster")
        if kube.condition_of(node, "EtcdIsVoter").get("reason") != verdict[1]:
            status = {"conditions": [kube.node_condition("EtcdIsVoter", *verdict)]}
            await self._api.patch(f"{kube.path_of('nodes', node)}/status", {"status": status})

    async def _patch(self, node: Object, metadata: Object) -> None:
        await self._api.patch(kube.path_of("nodes", node), {"metadata": metadata})
