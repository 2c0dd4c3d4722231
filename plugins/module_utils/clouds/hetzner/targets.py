"""Which servers the load balancer sends API traffic to."""

from collections.abc import Sequence

from ...model.errors import Unknown
from ...model.observation import Server
from . import load_balancer
from .api import HetznerRejected, Json
from .project import Project


def current(project: Project) -> frozenset[str] | None:
    balancer = load_balancer.find(project)
    return None if balancer is None else frozenset(_targets(project, balancer))


def replace(project: Project, servers: Sequence[Server]) -> None:
    balancer = load_balancer.find(project)
    if balancer is None:
        raise Unknown("EndpointLost", "the load balancer has gone")
    targets, private = _targets(project, balancer), project.options.network.enabled
    wanted = {server.id: {"type": "server", "server": {"id": int(server.id)}} for server in servers}
    missing = [key for key in wanted if key not in targets]
    # A target on the wrong interface has to go before it can be added rightly. Others go last, so that one serves.
    for key in missing:
        if f"{key}, misrouted" in targets:
            _act(project, balancer, "remove_target", targets.pop(f"{key}, misrouted"))
        _act(project, balancer, "add_target", {**wanted[key], "use_private_ip": private})
    for key, target in targets.items():
        if key not in wanted and (project.owns(balancer) or target["type"] == "server"):
            _act(project, balancer, "remove_target", target)


def _targets(project: Project, balancer: Json) -> dict[str, Json]:
    """Each target as `remove_target` takes it. A sound server target's key is its server's ID."""
    found = {}
    for target in balancer["targets"]:
        kind = target["type"]
        if kind == "server":
            sound = target["use_private_ip"] == project.options.network.enabled
            identifier = target["server"]["id"]
            found[str(identifier) if sound else f"{identifier}, misrouted"] = {"type": kind, kind: {"id": identifier}}
        elif project.owns(balancer):
            found[str(target[kind])] = {"type": kind, kind: target[kind]}
    return found


def _act(project: Project, balancer: Json, action: str, target: Json) -> None:
    try:
        project.api.act(load_balancer.KIND, balancer, action, target)
    except HetznerRejected as error:
        if error.code != "not_found":
            raise
