"""The load balancers that STACKIT's cloud controller makes for Kubernetes Services."""

import json
import re

from sandbox.fabric import Host
from sandbox.stackit import provisioning, traffic
from sandbox.stackit.balancer_bodies import Balancer
from sandbox.stackit.bodies import parse
from sandbox.stackit.errors import ApiError, Json
from sandbox.stackit.model import new_id
from sandbox.stackit.project import Project


def ensure(project: Project, settings: Json, name: str, ports: dict[int, int], hosts: list[Host]) -> str:
    """`settings` is the section `loadBalancer` of the controller's configuration."""
    targets = [{"displayName": re.sub("[^a-zA-Z0-9-]", "-", host.name), "ip": host.private_address} for host in hosts]
    pools = {port: f"port-tcp-{port}" for port in ports}
    described = {
        "name": name,
        "labels": settings.get("extraLabels") or {},
        "networks": [{"networkId": settings["networkId"], "role": "ROLE_LISTENERS_AND_TARGETS"}],
        "options": {"ephemeralAddress": True},
        "disableTargetSecurityGroupAssignment": True,
        "listeners": [
            {"displayName": pool, "port": port, "protocol": "PROTOCOL_TCP", "targetPool": pool}
            for port, pool in pools.items()
        ],
        "targetPools": [{"name": pool, "targetPort": ports[port], "targets": targets} for port, pool in pools.items()],
    }
    wanted = parse(Balancer, json.dumps(described))
    balancer = project.load_balancers.rows.get(name) or provisioning.build(project, wanted)
    if balancer.deleting:
        raise ApiError(409, f"load balancer {name} is terminating")
    balancer.wanted, balancer.version = wanted, new_id()
    provisioning.apply(project, balancer, wanted)
    if balancer.failure:
        raise ApiError(400, balancer.failure["description"])
    traffic.refresh(project)
    return traffic.front(project, balancer).address


def delete(project: Project, name: str) -> None:
    if balancer := project.load_balancers.rows.get(name):
        provisioning.terminate(project, balancer)
