"""What the load balancer service does in a project's IaaS: a NIC, a public IP and two security groups."""

from sandbox.stackit import nics, public_ips, security_groups
from sandbox.stackit.balancer_bodies import Balancer
from sandbox.stackit.errors import ApiError, Json
from sandbox.stackit.model import GroupRule, LoadBalancer
from sandbox.stackit.project import Project
from sandbox.stackit.protocols import NUMBERS

MAX_BALANCERS = 50


def build(project: Project, wanted: Balancer) -> LoadBalancer:
    if wanted.name in project.load_balancers.rows:
        raise ApiError(409, f"load balancer {wanted.name} already exists")
    if len(project.load_balancers) >= MAX_BALANCERS:
        raise ApiError(429, "quota exceeded for load balancers")
    own = security_groups.new_group(f"loadbalancer/{wanted.name}/backend-port", implicit=True)
    targets = security_groups.new_group(f"loadbalancer/{wanted.name}/backend", implicit=True)
    nic = nics.build(project, project.networks.get(wanted.networks[0].network_id), [own])
    balancer = LoadBalancer(
        id=wanted.name,
        name=wanted.name,
        wanted=wanted,
        nic=project.nics.add(nic),
        own_group=project.groups.add(own),
        target_group=project.groups.add(targets),
        private_forwarder=project.new_forwarder(),
    )
    nic.implicit, nic.device = True, balancer
    project.balancing_enabled = True
    return project.load_balancers.add(balancer)


def apply(project: Project, balancer: LoadBalancer, wanted: Balancer, failure: str | None = None) -> None:
    """Groups are assigned here only, so a NIC that loses its group stays cut off until the next change."""
    balancer.applied = wanted
    balancer.failure = _error("TYPE_INTERNAL", failure) if failure else _expose(project, balancer, wanted)
    group = balancer.target_group
    openings = {(each.transport, wanted.pool_of(each).target_port) for each in wanted.listeners}
    openings |= {("tcp", pool.probe_port) for pool in wanted.target_pools}
    group.rules.rows.clear()
    for transport, port in sorted(openings):
        sender = balancer.own_group.id
        rule = GroupRule(direction="ingress", protocol=NUMBERS[transport], ports=(port, port), remote_group=sender)
        group.rules.add(rule)
    if wanted.disable_target_security_group_assignment:
        return
    addresses = {target.ip for pool in wanted.target_pools for target in pool.targets}
    for nic in project.nics:
        nic.groups = [each for each in nic.groups if each is not group]
        if nic.network is balancer.nic.network and nic.address in addresses and nic.security:
            nic.groups.append(group)


def terminate(project: Project, balancer: LoadBalancer) -> None:
    if not balancer.deleting:
        balancer.deleting = True
        project.later(balancer, "delete_load_balancer", lambda: _remove(project, balancer))


def _remove(project: Project, balancer: LoadBalancer) -> None:
    public_ip = project.public_ip_of(balancer.nic)
    if public_ip and public_ip.implicit:
        public_ips.remove(project, public_ip)
    nics.remove(project, balancer.nic)
    for group in (balancer.target_group, balancer.own_group):
        security_groups.remove(project, group)
    balancer.private_forwarder.configure({})
    project.load_balancers.remove(balancer)


def _expose(project: Project, balancer: LoadBalancer, wanted: Balancer) -> Json | None:
    """Gives it its public IP, or says why not."""
    if wanted.options.private_network_only:
        return None
    public_ip = project.public_ip_of(balancer.nic)
    if public_ip is None:
        free = {each.forwarder.address: each for each in project.public_ips if each.nic is None}
        try:
            public_ip = free.get(wanted.external_address) if wanted.external_address else public_ips.build(project)
            if public_ip is None:
                raise ApiError(404, f"{wanted.external_address} is no free public IP of this project")
            public_ips.attach(project, public_ip, balancer.nic)
        except ApiError as error:
            return _error("TYPE_FIP_NOT_CONFIGURED", str(error))
    project.public_ips.add(public_ip).implicit = wanted.options.ephemeral_address
    return None


def _error(kind: str, description: str) -> Json:
    return {"type": kind, "description": description}
