"""The load balancer API."""

from operator import attrgetter

from sandbox.faults import BalancerStatus
from sandbox.stackit import provisioning, traffic
from sandbox.stackit.accounts import CONSOLE
from sandbox.stackit.balancer_bodies import Balancer, Pool
from sandbox.stackit.calls import REGIONAL, Call, Route
from sandbox.stackit.catalogue import REGION
from sandbox.stackit.errors import ApiError, Json, invalid
from sandbox.stackit.model import LoadBalancer, new_id, present
from sandbox.stackit.project import Project

DEFAULT_PAGE_SIZE = 10
MAX_PAGE_SIZE = 1000
IMMUTABLE = ("name", "networks", "options.private_network_only", "disable_target_security_group_assignment")


def _state(project: Project, balancer: LoadBalancer) -> tuple[str, Json | None]:
    if balancer.deleting:
        return "STATUS_TERMINATING", None
    for fault in reversed(project.faults(BalancerStatus)):
        if fault.name == balancer.name:
            return fault.status, {
                "type": fault.error_type,
                "description": "injected fault",
            } if fault.error_type else None
    if balancer.applied is not balancer.wanted:
        return "STATUS_PENDING", None
    if balancer.failure:
        return "STATUS_ERROR", balancer.failure
    pools = balancer.wanted.target_pools
    if not any(server.running for pool in pools for server, _ in traffic.members(project, balancer, pool)):
        return "STATUS_ERROR", {"type": "TYPE_TARGET_NOT_ACTIVE", "description": "no target is an active server"}
    return "STATUS_READY", None


def _external_address(project: Project, balancer: LoadBalancer) -> str | None:
    public_ip = project.public_ip_of(balancer.nic)
    return public_ip.forwarder.address if public_ip else balancer.wanted.external_address


def _show(project: Project, balancer: LoadBalancer) -> Json:
    status, error = _state(project, balancer)
    shown: Json = balancer.wanted.show() | {
        "region": REGION,
        "version": balancer.version,
        "status": status,
        "errors": [error] if error else None,
        "externalAddress": _external_address(project, balancer),
    }
    for listener in shown["listeners"]:
        listener["name"] = f"{listener['protocol'].removeprefix('PROTOCOL_').lower()}-{listener['port']}"
    if balancer.applied:
        groups = {"loadBalancerSecurityGroup": balancer.own_group, "targetSecurityGroup": balancer.target_group}
        shown |= {key: {"id": group.id, "name": group.name} for key, group in groups.items()}
        shown["privateAddress"] = balancer.nic.address
    return present(shown)


def _list(call: Call) -> Json:
    project, size = call.project, call.query.get("pageSize", str(DEFAULT_PAGE_SIZE))
    if not project.balancing_enabled and call.caller.purpose != CONSOLE:
        raise ApiError(403, "Service not enabled")
    if not size.isdecimal() or not 1 <= int(size) <= MAX_PAGE_SIZE:
        raise invalid("pageSize", f"must be 1 to {MAX_PAGE_SIZE}")
    ordered = sorted(project.load_balancers, key=attrgetter("id"))
    entries = call.visible(_show(project, each) for each in ordered if each.id >= call.query.get("pageId", ""))
    page, rest = entries[: int(size)], entries[int(size) :]
    return present({"loadBalancers": page or None, "nextPageId": rest[0]["name"] if rest else None})


def _get(call: Call) -> Json:
    return _show(call.project, call.project.load_balancers.get(call.path["name"]))


def _accept(call: Call, balancer: LoadBalancer, wanted: Balancer, command: str) -> Json:
    balancer.wanted, balancer.version = wanted, new_id()
    call.project.later(balancer, command, lambda: provisioning.apply(call.project, balancer, wanted, call.failure))
    return _show(call.project, balancer)


def _create(call: Call) -> Json:
    wanted = call.body(Balancer)
    if wanted.version:
        raise invalid("version", "must be empty")
    return _accept(call, provisioning.build(call.project, wanted), wanted, "create_load_balancer")


def _changeable(call: Call) -> LoadBalancer:
    balancer = call.project.load_balancers.get(call.path["name"])
    if balancer.deleting:
        raise ApiError(400, f"load balancer {balancer.name} is terminating")
    return balancer


def _replace(call: Call) -> Json:
    balancer, wanted = _changeable(call), call.body(Balancer)
    if not wanted.version:
        raise invalid("version", "is required")
    if wanted.version != balancer.version:
        raise ApiError(409, "the version is not the current one")
    for field in IMMUTABLE:
        if attrgetter(field)(wanted) != attrgetter(field)(balancer.wanted):
            raise invalid(field, "cannot be changed")
    stays_ephemeral = wanted.options.ephemeral_address and balancer.wanted.options.ephemeral_address
    turns_ephemeral = wanted.options.ephemeral_address and not stays_ephemeral
    if turns_ephemeral or wanted.external_address not in (None, _external_address(call.project, balancer)):
        raise invalid("externalAddress", "cannot be changed, nor become ephemeral")
    return _accept(call, balancer, wanted, "update_load_balancer")


def _replace_pool(call: Call) -> Json:
    balancer, pool = _changeable(call), call.body(Pool)
    pools = {each.name: each for each in balancer.wanted.target_pools}
    if call.path["pool"] not in pools:
        raise ApiError(404, f"target pool {call.path['pool']} not found")
    if pool.name != call.path["pool"]:
        raise invalid("name", "cannot be changed")
    wanted = balancer.wanted.model_copy(update={"target_pools": list((pools | {pool.name: pool}).values())})
    _accept(call, balancer, wanted, "update_load_balancer")
    return pool.show()


def _delete(call: Call) -> Json:
    balancer = call.project.load_balancers.rows.get(call.path["name"])
    if balancer:
        provisioning.terminate(call.project, balancer)
    return {}


def _quota(call: Call) -> Json:
    used = {"maxLoadBalancers": provisioning.MAX_BALANCERS, "usedLoadBalancers": len(call.project.load_balancers)}
    return {"projectId": call.project.id, "region": REGION, **used}


PATH = REGIONAL + "/load-balancers"
ROUTES = [
    Route("GET", PATH, 200, _list),
    Route("POST", PATH, 200, _create),
    Route("GET", PATH + "/{name}", 200, _get),
    Route("PUT", PATH + "/{name}", 200, _replace),
    Route("DELETE", PATH + "/{name}", 200, _delete),
    Route("PUT", PATH + "/{name}/target-pools/{pool}", 200, _replace_pool),
    Route("GET", REGIONAL + "/quota", 200, _quota),
]
