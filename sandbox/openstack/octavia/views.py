"""How Octavia shows its resources."""

from sandbox.openstack.errors import Json
from sandbox.openstack.region import Project, visible

MEMBER_STATUS = {"healthy": "ONLINE", "unhealthy": "ERROR", "unknown": "OFFLINE"}
TLS_FIELDS = {
    "listener": ("alpn_protocols", "tls_ciphers", "tls_versions", "default_tls_container_ref"),
    "pool": ("alpn_protocols", "tls_ciphers", "tls_versions", "tls_container_ref"),
}


def _references(rows: list[Json]) -> list[Json]:
    return [{"id": row["id"]} for row in rows]


def _operating_status(project: Project, kind: str, row: Json) -> str:
    if row["provisioning_status"] in ("PENDING_CREATE", "ERROR") or not row["admin_state_up"]:
        return "OFFLINE"
    if kind == "member":
        if not project.rows("healthmonitor", _pool=row["_pool"]):
            return "NO_MONITOR"
        return MEMBER_STATUS[row["_health"]() if "_health" in row else "unknown"]
    if kind == "healthmonitor":
        return "ONLINE"
    scope = {"_balancer": row["id"]} if kind == "loadbalancer" else {"_pool": row.get("default_pool_id", row["id"])}
    failing = [_operating_status(project, "member", member) == "ERROR" for member in project.rows("member", **scope)]
    return "ONLINE" if not any(failing) else "ERROR" if all(failing) else "DEGRADED"


def show(project: Project, kind: str, row: Json) -> Json:
    shown = {**visible(row), "operating_status": _operating_status(project, kind, row)}
    for parent in ("loadbalancer_id", "pool_id"):
        shown.pop(parent, None)
    shown |= dict.fromkeys(TLS_FIELDS.get(kind, ()))
    if kind == "loadbalancer":
        shown |= {f"{child}s": _references(project.rows(child, _balancer=row["id"])) for child in ("listener", "pool")}
    elif kind == "listener":
        shown |= {"loadbalancers": [{"id": row["_balancer"]}], "allowed_cidrs": row["allowed_cidrs"] or None}
    elif kind == "pool":
        shown["loadbalancers"] = [{"id": row["_balancer"]}]
        shown["listeners"] = _references(project.rows("listener", default_pool_id=row["id"]))
        shown["members"] = _references(project.rows("member", _pool=row["id"]))
        for monitor in project.rows("healthmonitor", _pool=row["id"]):
            shown["healthmonitor_id"] = monitor["id"]
    elif kind == "healthmonitor":
        shown["pools"] = [{"id": row["_pool"]}]
    return shown


def _all(project: Project, kind: str, **wanted: object) -> list[Json]:
    return [show(project, kind, row) for row in project.rows(kind, **wanted)]


def populated(project: Project, balancer: Json) -> Json:
    """The reply to a create. Like Zed's, it leaves the monitors out."""
    pools = [
        {**pool, "members": _all(project, "member", _pool=pool["id"]), "healthmonitor": None}
        for pool in _all(project, "pool", _balancer=balancer["id"])
    ]
    listeners = _all(project, "listener", _balancer=balancer["id"])
    for child in (*listeners, *pools):
        child.pop("healthmonitor_id", None)
        del child["loadbalancers"]
    return {**show(project, "loadbalancer", balancer), "listeners": listeners, "pools": pools}


def status_tree(project: Project, balancer: Json) -> Json:
    def brief(shown: Json, *more: str) -> Json:
        return {key: shown[key] for key in ("id", "name", "operating_status", "provisioning_status", *more)}

    def pool_status(pool: Json) -> Json:
        members = [brief(member, "address", "protocol_port") for member in _all(project, "member", _pool=pool["id"])]
        monitors = [brief(each, "type") for each in _all(project, "healthmonitor", _pool=pool["id"])]
        return {**brief(pool), **({"health_monitor": monitors[0]} if monitors else {}), "members": members}

    listeners = [
        {
            **brief(listener),
            "pools": [pool_status(pool) for pool in _all(project, "pool", id=listener["default_pool_id"])],
        }
        for listener in _all(project, "listener", _balancer=balancer["id"])
    ]
    return {**brief(show(project, "loadbalancer", balancer)), "listeners": listeners}
