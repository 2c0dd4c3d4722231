"""The load balancers that Hetzner's cloud controller makes for Kubernetes Services."""

from sandbox.fabric import Host
from sandbox.hetzner import load_balancers, networks
from sandbox.hetzner.load_balancer_services import Service
from sandbox.hetzner.model import LoadBalancer
from sandbox.hetzner.project import Project

UID_LABEL = "hcloud-ccm/service-uid"


def ensure(project: Project, uid: str, ports: dict[int, int], hosts: list[Host]) -> str:
    servers = [server for host in hosts for server in project.selected(int(host.id))]
    balancer = _find(project, uid) or load_balancers.build(
        project,
        load_balancers.Create(
            name="a" + uid.replace("-", "")[:31],
            labels={UID_LABEL: uid},
            load_balancer_type="lb11",
            location=servers[0].location["name"] if servers else "fsn1",
        ),
    )
    network = next((network for server in servers for network in project.networks_of(server)), None)
    if network and not project.networks_of(balancer):
        networks.attach(project, balancer, networks.Attachment(network=network.id))
    balancer.services = {
        port: Service(protocol="tcp", listen_port=port, destination_port=node_port).completed()
        for port, node_port in ports.items()
    }
    balancer.targets = {server.id: network is not None for server in servers[: balancer.type["max_targets"]]}
    project.refresh_traffic()
    return balancer.forwarder.address


def delete(project: Project, uid: str) -> None:
    balancer = _find(project, uid)
    if balancer and not balancer.protected:
        load_balancers.remove(project, balancer)


def _find(project: Project, uid: str) -> LoadBalancer | None:
    return next((balancer for balancer in project.load_balancers if balancer.labels.get(UID_LABEL) == uid), None)
