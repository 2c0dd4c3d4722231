"""Octavia's endpoints."""

from contextlib import AbstractContextManager
from functools import partial

from sandbox.openstack.calls import PAGING, TAG_FILTERS, Body, Call, Handler, Reply, Route
from sandbox.openstack.errors import ApiError, Json, not_found
from sandbox.openstack.octavia import bodies, tree, views

# By kind: the create body and the update body.
SHAPES: dict[str, tuple[type[Body], type[Body]]] = {
    "loadbalancer": (bodies.LoadBalancer, bodies.Described),
    "listener": (bodies.Listener, bodies.ListenerUpdate),
    "pool": (bodies.Pool, bodies.PoolUpdate),
    "member": (bodies.Member, bodies.MemberUpdate),
    "healthmonitor": (bodies.Monitor, bodies.MonitorUpdate),
}
STANDARD_FILTERS = {"id", "project_id", "provisioning_status", "operating_status"}
PARENT_FILTERS = {"loadbalancer_id": "_balancer", "load_balancer_id": "_balancer", "pool_id": "_pool"}


def _target(kind: str, call: Call) -> Json:
    row = call.target(kind)
    if kind == "member" and row["_pool"] != call.path["pool"]:
        raise not_found(kind, row["id"])
    return row


def _changing(call: Call, row: Json) -> AbstractContextManager[None]:
    return tree.changing(call.project, call.project.get("loadbalancer", row.get("_balancer", row["id"])), call.doomed)


def _reply(status: int, kind: str, call: Call, row: Json) -> Reply:
    return Reply(status, {kind: call.selected_fields(views.show(call.project, kind, row))})


def _list(kind: str, call: Call) -> Reply:
    query, attributes = call.url.query, STANDARD_FILTERS | SHAPES[kind][0].model_fields.keys()
    allowed = attributes | PAGING | TAG_FILTERS.keys() | {"fields"}
    if query.keys() - allowed - ({"load_balancer_id"} if "loadbalancer_id" in attributes else set()):
        raise ApiError(400, "One or more arguments are either duplicate or invalid")
    parents = {key: query[name] for name, key in PARENT_FILTERS.items() if name in query}
    if kind == "member":
        parents["_pool"] = call.project.get("pool", call.path["pool"])["id"]
    entries = [views.show(call.project, kind, row) for row in call.project.rows(kind, **parents)]
    entries = call.tagged(call.matching(entries, attributes - PARENT_FILTERS.keys() - {"tags"}))
    return Reply(200, {f"{kind}s_links": [], **call.page(f"{kind}s", entries, call.selected_fields)})


def _get(kind: str, call: Call) -> Reply:
    return _reply(200, kind, call, _target(kind, call))


def _update(kind: str, call: Call) -> Reply:
    row, changes = _target(kind, call), call.body(kind, SHAPES[kind][1]).given()
    with _changing(call, row):
        if kind == "listener":
            tree.check_listener(call.project, row | changes)
        elif kind == "pool":
            tree.check_pool(row | changes)
        elif kind == "healthmonitor":
            tree.check_monitor(row | changes)
        row.update(changes, provisioning_status="PENDING_UPDATE")
    return _reply(200, kind, call, row)


def _delete(kind: str, call: Call) -> Reply:
    row = _target(kind, call)
    if kind == "loadbalancer":
        return _delete_balancer(call, row)
    with _changing(call, row):
        row["provisioning_status"] = "PENDING_DELETE"
    return Reply(204)


def _delete_balancer(call: Call, balancer: Json) -> Reply:
    if tree.children(call.project, balancer) and call.url.query.get("cascade", "").lower() != "true":
        raise tree.invalid(f"Cannot delete Load Balancer {balancer['id']} - it has children")
    if (state := balancer["provisioning_status"]) not in ("ACTIVE", "ERROR"):
        raise ApiError(409, f"Invalid state {state} of loadbalancer resource {balancer['id']}")
    balancer["provisioning_status"] = "PENDING_DELETE"
    fail, remove = partial(balancer.update, provisioning_status="ERROR"), partial(tree.remove, call.project, balancer)
    call.project.region.later("delete_load_balancer", fail if call.doomed else remove)
    return Reply(204)


def _fail_over(call: Call) -> Reply:
    call.target("loadbalancer")
    raise ApiError(403, "Policy does not allow this request to be performed.")


def _create_balancer(call: Call) -> Reply:
    balancer = tree.create(call.project, call.body("loadbalancer", bodies.LoadBalancer), call.doomed)
    return Reply(201, {"loadbalancer": views.populated(call.project, balancer)})


def _create_listener(call: Call) -> Reply:
    body = call.body("listener", bodies.Listener)
    balancer = call.project.get("loadbalancer", body.loadbalancer_id)
    with _changing(call, balancer):
        return _reply(201, "listener", call, tree.add_listener(call.project, balancer, body))


def _create_pool(call: Call) -> Reply:
    body = call.body("pool", bodies.Pool)
    if not body.listener_id and not body.loadbalancer_id:
        raise tree.invalid("Must provide at least one of: loadbalancer_id, listener_id")
    owner = body.loadbalancer_id or call.project.get("listener", body.listener_id)["_balancer"]
    balancer = call.project.get("loadbalancer", owner)
    with _changing(call, balancer):
        return _reply(201, "pool", call, tree.add_pool(call.project, balancer, body))


def _create_member(call: Call) -> Reply:
    pool, body = call.project.get("pool", call.path["pool"]), call.body("member", bodies.Member)
    with _changing(call, pool):
        return _reply(201, "member", call, tree.add_member(call.project, pool, body))


def _create_monitor(call: Call) -> Reply:
    body = call.body("healthmonitor", bodies.Monitor)
    pool = call.project.get("pool", body.pool_id)
    with _changing(call, pool):
        return _reply(201, "healthmonitor", call, tree.add_monitor(call.project, pool, body))


def _set_members(call: Call) -> Reply:
    pool, body = call.project.get("pool", call.path["pool"]), call.parse("members", call.content, bodies.Members)
    with _changing(call, pool):
        tree.set_members(call.project, pool, body.members, call.url.query.get("additive_only", "").lower() == "true")
    return Reply(202)


def _status(call: Call) -> Reply:
    return Reply(200, {"statuses": {"loadbalancer": views.status_tree(call.project, call.target("loadbalancer"))}})


def _providers(_: Call) -> Reply:
    return Reply(200, {"providers": [{"name": name, "description": text} for name, text in tree.PROVIDERS.items()]})


def _quota(call: Call) -> Reply:
    if call.path["id"] != call.project.id:
        raise ApiError(403, "Policy does not allow this request to be performed.")
    unlimited = dict.fromkeys(("listener", "pool", "member", "health_monitor", "l7policy", "l7rule"), -1)
    return Reply(200, {"quota": {"load_balancer": call.project.region.quota("loadbalancer"), **unlimited}})


def _routes(kind: str, create: Handler, parent: str = "") -> list[Route]:
    path = f"{parent}/{kind}s"
    return [
        ("GET", path, partial(_list, kind)),
        ("POST", path, create),
        ("GET", path + "/{id}", partial(_get, kind)),
        ("PUT", path + "/{id}", partial(_update, kind)),
        ("DELETE", path + "/{id}", partial(_delete, kind)),
    ]


ROUTES: list[Route] = [
    *_routes("loadbalancer", _create_balancer),
    *_routes("listener", _create_listener),
    *_routes("pool", _create_pool),
    *_routes("member", _create_member, "/pools/{pool}"),
    *_routes("healthmonitor", _create_monitor),
    ("PUT", "/pools/{pool}/members", _set_members),
    ("GET", "/loadbalancers/{id}/{view:status(es)?}", _status),
    ("PUT", "/loadbalancers/{id}/failover", _fail_over),
    ("GET", "/providers", _providers),
    ("GET", "/quotas/{id}", _quota),
    ("GET", "/flavors", lambda _: Reply(200, {"flavors": []})),
    ("GET", "/availabilityzones", lambda _: Reply(200, {"availability_zones": []})),
]
