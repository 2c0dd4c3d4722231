"""What every cloud controller manager does, but only in a cluster where it could be running."""

import base64
from abc import ABC, abstractmethod

from sandbox.fabric import Host
from sandbox.machines import tasks
from sandbox.machines.kube.api import Api, Mirror, Object, condition_of, control, is_deleted, path_of, reporting
from sandbox.machines.kube.kubelet import PROVIDED_NODE_IP, UNINITIALIZED
from sandbox.machines.machine import Failure, Machine

BALANCER_FINALIZER = "service.kubernetes.io/load-balancer-cleanup"
NOT_A_TARGET = "node.kubernetes.io/exclude-from-external-load-balancers"


class CloudController(ABC):
    name: str
    """Of its Deployment in kube-system."""
    credential_source: str
    """Where it finds its credential, for the log."""
    address_hint = ""

    def __init__(self, machine: Machine, api: Api, nodes: Mirror, pods: Mirror) -> None:
        self._machine = machine
        self._api = api
        self._nodes = nodes
        self._pods = pods
        deployments = "/apis/apps/v1/namespaces/kube-system/deployments"
        self._deployments = Mirror(api, deployments, f"metadata.name={self.name}")
        self._secrets = Mirror(api, "/api/v1/namespaces/kube-system/secrets")
        self._services = Mirror(api, "/api/v1/services")
        self.watched = [self._deployments, self._secrets, self._services]
        self._balancers: dict[str, tuple[dict[int, int], list[str]]] = {}

    @abstractmethod
    def credential(self) -> str:
        """What it presents to `fabric.Cloud`."""

    @abstractmethod
    def addresses(self, host: Host) -> dict[str, str]:
        """A Node's addresses, by type."""

    def provider_ids(self, host: Host) -> list[str]:
        """The forms by which a Node may name this server."""
        return [host.provider_id]

    def balancer_key(self, service: Object) -> str:
        """What its cloud knows this Service's load balancer by."""
        return str(service["metadata"]["uid"])

    async def run(self) -> None:
        await tasks.race(
            *(mirror.run(self._machine) for mirror in self.watched),
            control(self._machine, self.name, self._step, self._nodes, self._pods, *self.watched),
        )

    async def _step(self) -> None:
        self.container()
        token = self.credential()
        hosts = self._machine.cloud.hosts(token)
        if hosts is None:
            raise Failure(f"idle: the cloud rejects its {self.credential_source}")
        self._machine.log.changed(self.name, "running")
        by_id = {provider_id: host for host in hosts for provider_id in self.provider_ids(host)}
        by_name = {host.name: host for host in hosts}
        targets = []
        for node in self._nodes:
            name, provider_id = node["metadata"]["name"], node["spec"].get("providerID")
            host = by_id.get(provider_id) if provider_id else by_name.get(name)
            with reporting(self._machine, f"{self.name}: Node {name}"):
                await self._sync_node(node, host)
            if host and provider_id and NOT_A_TARGET not in node["metadata"].get("labels", {}):
                targets.append(host)
        for service in self._services:
            with reporting(self._machine, f"{self.name}: Service {service['metadata']['name']}"):
                await self._sync_service(service, token, targets)

    def container(self) -> Object:
        """Fails unless a Pod could be running it."""
        deployment = next(iter(self._deployments), None)
        if deployment is None:
            raise Failure("idle: it has no Deployment in kube-system")
        template = deployment["spec"]["template"]
        if not any(
            pod["metadata"]["namespace"] == "kube-system"
            and template["metadata"]["labels"].items() <= pod["metadata"].get("labels", {}).items()
            and pod["spec"].get("nodeName")
            for pod in self._pods
        ):
            raise Failure("idle: none of its Pods is scheduled")
        return dict(template["spec"]["containers"][0])

    def environment(self) -> dict[str, str]:
        return {variable["name"]: self._value(variable) for variable in self.container().get("env", [])}

    def secret(self, name: str, key: str, optional: bool = False) -> str:
        for secret in self._secrets:
            if secret["metadata"]["name"] == name and key in secret.get("data", {}):
                return base64.b64decode(secret["data"][key]).decode(errors="replace")
        if optional:
            return ""
        raise Failure(f"idle: there is no key {key} in Secret {name}")

    def _value(self, variable: Object) -> str:
        reference = variable.get("valueFrom", {}).get("secretKeyRef")
        if reference is None:
            return str(variable.get("value", ""))
        return self.secret(reference["name"], reference["key"], reference.get("optional", False))

    async def _sync_node(self, node: Object, host: Host | None) -> None:
        is_new = any(taint["key"] == UNINITIALIZED for taint in node["spec"].get("taints", []))
        if host and is_new:
            await self._initialise(node, host)
        elif host or is_deleted(node):
            return
        elif condition_of(node, "Ready").get("status") != "True":
            await self._api.delete(path_of("nodes", node))
            self._machine.log(self.name, f"deleted Node {node['metadata']['name']}, whose server is gone")
        elif is_new:
            raise Failure("no server has its provider ID or name")

    async def _initialise(self, node: Object, host: Host) -> None:
        addresses = self.addresses(host)
        node_ip = node["metadata"].get("annotations", {}).get(PROVIDED_NODE_IP)
        if node_ip and node_ip not in addresses.values():
            raise Failure(f"its node IP {node_ip} is not one of the server's addresses{self.address_hint}")
        listed = [{"type": kind, "address": address} for kind, address in addresses.items()]
        path = path_of("nodes", node)
        node = await self._api.patch(f"{path}/status", {"status": {"addresses": [*listed, {"$patch": "replace"}]}})
        labels = {
            "node.kubernetes.io/instance-type": host.instance_type,
            "topology.kubernetes.io/region": host.region,
            "topology.kubernetes.io/zone": host.zone,
        }
        taints = [taint for taint in node["spec"].get("taints", []) if taint["key"] != UNINITIALIZED]
        await self._api.patch(
            path,
            {
                "metadata": {"labels": labels, "resourceVersion": node["metadata"]["resourceVersion"]},
                "spec": {"providerID": node["spec"].get("providerID") or host.provider_id, "taints": taints},
            },
        )

    async def _sync_service(self, service: Object, token: str, targets: list[Host]) -> None:
        spec, uid, path = service["spec"], service["metadata"]["uid"], path_of("services", service)
        key = self.balancer_key(service)
        is_ours = BALANCER_FINALIZER in service["metadata"].get("finalizers", [])
        if spec["type"] == "LoadBalancer" and "loadBalancerClass" not in spec and not is_deleted(service):
            ports = {port["port"]: port.get("nodePort", 0) for port in spec["ports"]}
            wanted = (ports, sorted(host.id for host in targets))
            if self._balancers.get(uid) != wanted:
                await self._api.patch(path, {"metadata": {"finalizers": [BALANCER_FINALIZER]}})
                address = await self._machine.cloud.ensure_service_balancer(token, key, ports, targets)
                await self._api.patch(f"{path}/status", {"status": {"loadBalancer": {"ingress": [{"ip": address}]}}})
                self._balancers[uid] = wanted
        elif is_ours:
            await self._machine.cloud.delete_service_balancer(token, key)
            self._balancers.pop(uid, None)
            await self._api.patch(path, {"metadata": {"$deleteFromPrimitiveList/finalizers": [BALANCER_FINALIZER]}})
