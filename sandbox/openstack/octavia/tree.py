"""A load balancer and its children: how they are made, changed together, and removed."""

from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.neutron import ports
from sandbox.openstack.octavia import bodies
from sandbox.openstack.region import Project, new_id, now

CHILDREN = ("listener", "pool", "member", "healthmonitor")
PROVIDERS = {"amphora": "The Octavia Amphora driver.", "octavia": "Deprecated alias of the Octavia Amphora driver."}
HTTP_DEFAULTS = {"http_method": "GET", "url_path": "/", "expected_codes": "200"}
RESERVED_ADDRESS = "169.254.169.254"


def invalid(reason: str) -> ApiError:
    return ApiError(400, f"Validation failure: {reason}")


def children(project: Project, balancer: Json) -> list[tuple[str, Json]]:
    return [(kind, row) for kind in CHILDREN for row in project.rows(kind, _balancer=balancer["id"])]


@contextmanager
def changing(project: Project, balancer: Json, doomed: bool = False, new: bool = False) -> Iterator[None]:
    """Holds the load balancer until its pending rows are settled. A refusal takes back the rows that were added."""
    if not new and balancer["provisioning_status"] != "ACTIVE":
        raise ApiError(409, f"Load Balancer {balancer['id']} is immutable and cannot be updated.")
    try:
        yield
    except ApiError:
        for kind, row in children(project, balancer):
            if row["provisioning_status"] == "PENDING_CREATE":
                _remove_child(project, kind, row)
        if new:
            remove(project, balancer)
        raise
    if not new:
        balancer["provisioning_status"] = "PENDING_UPDATE"
    project.region.later("create_load_balancer" if new else "reload", lambda: _settle(project, balancer, doomed, new))


def _settle(project: Project, balancer: Json, doomed: bool, new: bool) -> None:
    if new and not doomed:
        try:
            balancer["_amphora"] = _port(project, balancer, f"octavia-lb-vrrp-{new_id()}", None)["id"]
            project.get("port", balancer["_amphora"]).update(device_owner="compute:az1", device_id=new_id())
        except ApiError:
            doomed = True
    outcome = "ERROR" if doomed else "ACTIVE"
    for kind, row in children(project, balancer):
        if row["provisioning_status"] == "PENDING_DELETE" and not doomed:
            _remove_child(project, kind, row)
        elif row["provisioning_status"].startswith("PENDING"):
            row.update(provisioning_status=outcome, updated_at=now(""))
    balancer.update(provisioning_status=outcome, updated_at=now(""))


def _remove_child(project: Project, kind: str, row: Json) -> None:
    project.region.remove(kind, row)
    if kind == "pool":
        for dependent in ("member", "healthmonitor"):
            project.region.remove(dependent, *project.rows(dependent, _pool=row["id"]))
        for listener in project.rows("listener", default_pool_id=row["id"]):
            listener["default_pool_id"] = None


def remove(project: Project, balancer: Json) -> None:
    for kind, row in children(project, balancer):
        project.region.remove(kind, row)
    for port in project.rows("port"):
        if port.get("_balancer") == balancer["id"]:
            ports.delete(project, port)
    project.region.remove("loadbalancer", balancer)


def _add(project: Project, kind: str, fields: Json) -> Json:
    state = {"provisioning_status": "PENDING_CREATE", "created_at": now(""), "updated_at": None}
    return project.add(kind, {**fields, **state, "tenant_id": project.id})


def _port(project: Project, balancer: Json, name: str, address: str | None) -> Json:
    fixed = ports.FixedIp.model_validate({"subnet_id": balancer["vip_subnet_id"], "ip_address": address})
    body = ports.Port(name=name, network_id=balancer["vip_network_id"], fixed_ips=[fixed], security_groups=[])
    port = ports.create(project, body)
    port.update(_balancer=balancer["id"], _seeded=True)
    return port


def _vip_subnet(project: Project, body: bodies.LoadBalancer) -> Json:
    if body.vip_port_id:
        port = project.find("port", body.vip_port_id)
        candidates = [project.get("subnet", fixed["subnet_id"]) for fixed in port["fixed_ips"]] if port else []
    elif body.vip_subnet_id:
        candidates = project.rows("subnet", id=body.vip_subnet_id)
    elif body.vip_network_id:
        candidates = project.rows("subnet", network_id=body.vip_network_id)
    else:
        raise invalid("VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.")
    if not candidates:
        raise ApiError(400, f"Subnet {body.vip_port_id or body.vip_subnet_id or body.vip_network_id} not found.")
    return candidates[0]


def create(project: Project, body: bodies.LoadBalancer, doomed: bool = False) -> Json:
    subnet = _vip_subnet(project, body)
    if body.provider not in PROVIDERS:
        raise ApiError(400, f"Provider '{body.provider}' is not enabled.")
    if body.flavor_id or body.availability_zone:
        raise invalid("Invalid flavor_id." if body.flavor_id else "Invalid availability zone.")
    if project.region.exceeds("loadbalancer", len(project.rows("loadbalancer")) + 1):
        raise ApiError(403, "Quota has been met for resources: Load Balancer")
    place = {"vip_subnet_id": subnet["id"], "vip_network_id": subnet["network_id"], "vip_qos_policy_id": None}
    hidden = {"_amphora": None, "_address": project.region.facilities.addresses.allocate()}
    balancer = _add(project, "loadbalancer", {**body.fields(), **place, **hidden, "additional_vips": []})
    with changing(project, balancer, doomed, new=True):
        if body.vip_port_id:
            port = project.get("port", body.vip_port_id)
        else:
            port = _port(project, balancer, f"octavia-lb-{balancer['id']}", balancer["vip_address"])
            port.update(device_owner="Octavia", device_id=f"lb-{balancer['id']}", admin_state_up=False)
        balancer.update(vip_port_id=port["id"], vip_address=ports.addresses(port)[0])
        for pool in body.pools:
            add_pool(project, balancer, pool)
        for listener in body.listeners:
            add_listener(project, balancer, listener)
    return balancer


def add_listener(project: Project, balancer: Json, body: bodies.Listener) -> Json:
    for other in project.rows("listener", _balancer=balancer["id"], protocol_port=body.protocol_port):
        if (other["protocol"] == "UDP") == (body.protocol == "UDP"):
            using = f"protocol {body.protocol} and protocol_port {body.protocol_port}"
            raise ApiError(409, f"Another Listener on this Load Balancer is already using {using}")
    fields = {**body.fields(), "_balancer": balancer["id"], "l7policies": []}
    check_listener(project, fields)
    if isinstance(body.default_pool, bodies.Pool):
        fields["default_pool_id"] = add_pool(project, balancer, body.default_pool)["id"]
    elif body.default_pool:
        named = project.rows("pool", _balancer=balancer["id"], name=body.default_pool.name)
        if not named:
            raise invalid(f'Pool "{body.default_pool.name}" is referenced but no full definition was found.')
        fields["default_pool_id"] = named[0]["id"]
    return _add(project, "listener", fields)


def check_listener(project: Project, listener: Json) -> None:
    if (pool := listener["default_pool_id"]) and not project.rows("pool", id=pool, _balancer=listener["_balancer"]):
        raise ApiError(404, f"Pool {pool} not found.")


def add_pool(project: Project, balancer: Json, body: bodies.Pool) -> Json:
    check_pool(body.fields())
    listener = project.get("listener", body.listener_id) if body.listener_id else None
    if listener and listener["default_pool_id"]:
        raise ApiError(409, "This listener already has a default pool")
    pool = _add(project, "pool", {**body.fields(), "_balancer": balancer["id"], "tls_enabled": False})
    if listener:
        listener["default_pool_id"] = pool["id"]
    for member in body.members:
        add_member(project, pool, member)
    if body.healthmonitor:
        add_monitor(project, pool, body.healthmonitor)
    return pool


def check_pool(pool: Json) -> None:
    if pool["lb_algorithm"] == "SOURCE_IP_PORT":
        reason = "Amphora provider does not support SOURCE_IP_PORT algorithm."
        raise ApiError(501, f"Provider 'amphora' does not support a requested option: {reason}")


def add_member(project: Project, pool: Json, body: bodies.Member) -> Json:
    if str(body.address) == RESERVED_ADDRESS:
        raise ApiError(400, f"{body.address} is not a valid option for member address")
    if body.subnet_id and not project.find("subnet", body.subnet_id):
        raise ApiError(400, f"Subnet {body.subnet_id} not found.")
    if project.rows("member", _pool=pool["id"], address=str(body.address), protocol_port=body.protocol_port):
        using = f"ip {body.address} on protocol_port {body.protocol_port}"
        raise ApiError(409, f"Another member on this pool is already using {using}")
    return _add(project, "member", {**body.fields(), "_balancer": pool["_balancer"], "_pool": pool["id"]})


def set_members(project: Project, pool: Json, members: list[bodies.Member], additive: bool = False) -> None:
    current = {(row["address"], row["protocol_port"]): row for row in project.rows("member", _pool=pool["id"])}
    wanted = {(str(member.address), member.protocol_port): member for member in members}
    for key, member in wanted.items():
        if key not in current:
            add_member(project, pool, member)
    for key, row in current.items():
        if key in wanted:
            row.update(wanted[key].given(), provisioning_status="PENDING_UPDATE")
        elif not additive:
            row["provisioning_status"] = "PENDING_DELETE"


def add_monitor(project: Project, pool: Json, body: bodies.Monitor) -> Json:
    if project.rows("healthmonitor", _pool=pool["id"]):
        raise ApiError(409, "This pool already has a health monitor")
    fields = body.fields()
    check_monitor(fields)
    if body.type in ("HTTP", "HTTPS"):
        fields |= {key: fields[key] or default for key, default in HTTP_DEFAULTS.items()}
    return _add(project, "healthmonitor", {**fields, "_balancer": pool["_balancer"], "_pool": pool["id"]})


def check_monitor(monitor: Json) -> None:
    for key in HTTP_DEFAULTS:
        if monitor[key] and monitor["type"] not in ("HTTP", "HTTPS"):
            raise ApiError(400, f"{key} is not a valid option for health monitors of type {monitor['type']}")
