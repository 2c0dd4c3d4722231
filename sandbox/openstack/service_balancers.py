"""The load balancers that OpenStack's cloud controller makes for Kubernetes Services."""

import asyncio

from sandbox.fabric import Host
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.neutron import routers
from sandbox.openstack.nova import lifecycle
from sandbox.openstack.octavia import bodies, tree
from sandbox.openstack.region import Project

FLOATING_IP_MARK = "Floating IP for Kubernetes external service"


async def ensure(project: Project, name: str, node_ports: dict[int, int], hosts: list[Host], options: Json) -> str:
    """`options` is the LoadBalancer section of the controller's configuration."""
    nics = [port for host in hosts for port in lifecycle.ports_of(project, project.get("server", host.id))[:1]]
    addresses = [nic["fixed_ips"][0] for nic in nics if nic["fixed_ips"]]
    if not addresses:
        raise ApiError(400, "there are no available nodes for LoadBalancer service")
    subnet_id = options.get("subnet-id") or addresses[0]["subnet_id"]
    wanted = bodies.LoadBalancer(
        name=name, description="Kubernetes external service", vip_subnet_id=subnet_id, tags=[name]
    )
    balancer = await _settled(_find(project, name) or tree.create(project, wanted))
    with tree.changing(project, balancer):
        _set_listeners(project, balancer, node_ports, addresses)
    await _settled(balancer)
    floating = project.rows("floatingip", port_id=balancer["vip_port_id"])
    if not floating:
        network_id = options.get("floating-network-id") or project.rows("network", **{"router:external": True})[0]["id"]
        cluster, namespace, service = name.removeprefix("kube_service_").rsplit("_", 2)
        mark = f"{FLOATING_IP_MARK} {namespace}/{service} from cluster {cluster}"
        body = routers.FloatingIp(floating_network_id=network_id, port_id=balancer["vip_port_id"], description=mark)
        floating = [routers.create_floating_ip(project, body)]
    project.region.on_change()
    return str(floating[0]["floating_ip_address"])


async def delete(project: Project, name: str) -> None:
    if balancer := _find(project, name):
        await _settled(balancer)
        floating = project.rows("floatingip", port_id=balancer["vip_port_id"])
        project.region.remove("floatingip", *(row for row in floating if FLOATING_IP_MARK in row["description"]))
        tree.remove(project, balancer)
        project.region.on_change()


def _set_listeners(project: Project, balancer: Json, node_ports: dict[int, int], addresses: list[Json]) -> None:
    listeners = {row["protocol_port"]: row for row in project.rows("listener", _balancer=balancer["id"])}
    for port in listeners.keys() - node_ports.keys():
        for row in (listeners[port], *project.rows("pool", id=listeners[port]["default_pool_id"])):
            row["provisioning_status"] = "PENDING_DELETE"
    for index, (port, node_port) in enumerate(node_ports.items()):
        if port not in listeners:
            suffix = f"{index}_{balancer['name']}"[:240]
            pool = bodies.Pool(name=f"pool_{suffix}", protocol="TCP", lb_algorithm="ROUND_ROBIN")
            body = bodies.Listener(name=f"listener_{suffix}", protocol="TCP", protocol_port=port, default_pool=pool)
            listeners[port] = tree.add_listener(project, balancer, body)
        members = [
            bodies.Member(address=fixed["ip_address"], subnet_id=fixed["subnet_id"], protocol_port=node_port)
            for fixed in addresses
        ]
        tree.set_members(project, project.get("pool", listeners[port]["default_pool_id"]), members)


def _find(project: Project, name: str) -> Json | None:
    return next(
        (row for row in project.rows("loadbalancer", name=name) if row["provisioning_status"] != "PENDING_DELETE"), None
    )


async def _settled(balancer: Json) -> Json:
    while balancer["provisioning_status"] in ("PENDING_CREATE", "PENDING_UPDATE"):
        await asyncio.sleep(0.05)
    return balancer
