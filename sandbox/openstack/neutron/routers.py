"""Routers, their interfaces, and floating IPs."""

from ipaddress import IPv4Address, IPv4Network

from pydantic import Field

from sandbox.openstack.calls import Body, Call, Reply
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.neutron import ports, rows
from sandbox.openstack.region import Project, Region, visible

PORT_DETAILS = ("name", "network_id", "mac_address", "admin_state_up", "status", "device_id", "device_owner")


class Gateway(Body):
    network_id: str | None = None
    enable_snat: bool | None = None
    external_fixed_ips: list[ports.FixedIp] | None = None


class RouterUpdate(rows.Named):
    admin_state_up: bool = True
    external_gateway_info: Gateway | None = None


class Router(RouterUpdate):
    availability_zone_hints: list[str] = Field(default=[])


class Interface(Body):
    subnet_id: str | None = None
    port_id: str | None = None


class FloatingIpUpdate(rows.Described):
    port_id: str | None = None
    fixed_ip_address: IPv4Address | None = None


class FloatingIp(FloatingIpUpdate):
    floating_network_id: str
    floating_ip_address: IPv4Address | None = None
    subnet_id: str | None = None


def interfaces(region: Region, router: Json) -> list[Json]:
    return region.rows("port", device_id=router["id"], device_owner=ports.ROUTER_INTERFACE)


def of_subnet(region: Region, subnet_id: str) -> list[Json]:
    attached = [port for port in ports.on_subnet(region, subnet_id) if port["device_owner"] == ports.ROUTER_INTERFACE]
    return [router for port in attached for router in region.rows("router", id=port["device_id"])]


def way_out(region: Region, subnet_id: str) -> Json | None:
    """The router that joins this subnet to the external network."""
    return next((router for router in of_subnet(region, subnet_id) if router["external_gateway_info"]), None)


def _bad_request(resource: str, reason: str) -> ApiError:
    return ApiError(400, f"Bad {resource} request: {reason}.", "BadRequest")


def _external_address(project: Project, resource: str, network_id: str) -> Json:
    if not project.get("network", network_id)["router:external"]:
        raise _bad_request(resource, f"Network {network_id} is not a valid external network")
    subnet = project.region.rows("subnet", network_id=network_id)[0]
    return {"subnet_id": subnet["id"], "ip_address": project.region.facilities.addresses.allocate()}


def _gateway(project: Project, wanted: Gateway | None, current: Json | None, action: str) -> Json | None:
    if wanted is None or wanted.network_id is None:
        return None
    for attribute in wanted.given().keys() - {"network_id"}:
        raise rows.forbidden(f"{action}_router:external_gateway_info:{attribute}")
    if current and current["network_id"] == wanted.network_id:
        return current
    address = _external_address(project, "router", wanted.network_id)
    return {"network_id": wanted.network_id, "external_fixed_ips": [address], "enable_snat": True}


def create_router(project: Project, body: Router) -> Json:
    gateway = _gateway(project, body.external_gateway_info, None, "create")
    state: Json = {"status": "ACTIVE", "routes": [], "availability_zones": [], "flavor_id": None}
    return rows.add(project, "router", {**body.fields(), **state, "external_gateway_info": gateway})


def update_router(project: Project, router: Json, body: RouterUpdate) -> None:
    changes = body.given()
    if "external_gateway_info" in changes:
        gateway = _gateway(project, body.external_gateway_info, router["external_gateway_info"], "update")
        if gateway is None and project.rows("floatingip", router_id=router["id"]):
            message = f"Gateway cannot be updated for router {router['id']}, since one or more floating IPs need it."
            raise ApiError(409, message, "RouterExternalGatewayInUseByFloatingIp")
        changes["external_gateway_info"] = gateway
    router.update(changes)


def delete_router(project: Project, router: Json) -> None:
    if attached := ",".join(port["id"] for port in interfaces(project.region, router)):
        raise ApiError(409, f"Router {router['id']} has ports still attached: {attached}", "RouterInUse")


def _interface(call: Call) -> Interface:
    body = call.parse("router", call.content, Interface)
    if not body.subnet_id and not body.port_id:
        raise _bad_request("router", "Either subnet_id or port_id must be specified")
    return body


def _interface_reply(router: Json, port: Json) -> Reply:
    subnet_id = port["fixed_ips"][0]["subnet_id"]
    shown = {"id": router["id"], "tenant_id": router["tenant_id"], "port_id": port["id"]}
    return Reply(200, {**shown, "network_id": port["network_id"], "subnet_id": subnet_id, "subnet_ids": [subnet_id]})


def add_interface(call: Call) -> Reply:
    project, router, body = call.project, call.target("router"), _interface(call)
    port = project.get("port", body.port_id) if body.port_id else None
    if port and (port["device_id"] or not port["fixed_ips"]):
        raise ApiError(409, f"Unable to complete operation on port {port['id']}: it is in use.", "PortInUse")
    subnet = project.get("subnet", port["fixed_ips"][0]["subnet_id"] if port else body.subnet_id)
    for interface in interfaces(project.region, router):
        other = project.get("subnet", interface["fixed_ips"][0]["subnet_id"])
        if other is subnet:
            raise _bad_request("router", f"Router already has a port on subnet {subnet['id']}")
        if IPv4Network(other["cidr"]).overlaps(IPv4Network(subnet["cidr"])):
            raise _bad_request(
                "router", f"Cidr {subnet['cidr']} overlaps with cidr {other['cidr']} of subnet {other['id']}"
            )
    if port is None:
        if not subnet["gateway_ip"]:
            raise _bad_request("router", "Subnet for router interface must have a gateway IP")
        fixed = ports.FixedIp(subnet_id=subnet["id"], ip_address=subnet["gateway_ip"])
        port = ports.create(
            project, ports.Port(network_id=subnet["network_id"], fixed_ips=[fixed], port_security_enabled=False)
        )
    port.update(device_id=router["id"], device_owner=ports.ROUTER_INTERFACE, status="ACTIVE")
    return _interface_reply(router, port)


def remove_interface(call: Call) -> Reply:
    project, router, body = call.project, call.target("router"), _interface(call)
    for port in interfaces(project.region, router):
        subnet_id = port["fixed_ips"][0]["subnet_id"]
        if body.port_id in (None, port["id"]) and body.subnet_id in (None, subnet_id):
            served = {other["id"] for other in ports.on_subnet(project.region, subnet_id)}
            if any(floating["port_id"] in served for floating in project.rows("floatingip", router_id=router["id"])):
                subject = f"Router interface for subnet {subnet_id} on router {router['id']}"
                message = f"{subject} cannot be deleted, as it is required by one or more floating IPs."
                raise ApiError(409, message, "RouterInterfaceInUseByFloatingIP")
            project.region.remove("port", port)
            return _interface_reply(router, port)
    if body.port_id:
        message = f"Router {router['id']} does not have an interface with id {body.port_id}"
        raise ApiError(404, message, "RouterInterfaceNotFound")
    message = f"Router {router['id']} has no interface on subnet {project.get('subnet', body.subnet_id)['id']}"
    raise ApiError(404, message, "RouterInterfaceNotFoundForSubnet")


def _association(project: Project, floating: Json, body: FloatingIpUpdate) -> Json:
    if body.port_id is None:
        return ports.UNASSOCIATED
    port = project.get("port", body.port_id)
    choices = [ip for ip in port["fixed_ips"] if str(body.fixed_ip_address or ip["ip_address"]) == ip["ip_address"]]
    if len(choices) != 1:
        raise _bad_request("floatingip", f"Port {port['id']} does not have exactly one such fixed IPv4 address")
    subnet_id, address, network_id = choices[0]["subnet_id"], choices[0]["ip_address"], floating["floating_network_id"]
    router = way_out(project.region, subnet_id)
    if router is None:
        reason = f"External network {network_id} is not reachable from subnet {subnet_id}."
        message = f"{reason}  Therefore, cannot associate Port {port['id']} with a Floating IP."
        raise ApiError(404, message, "ExternalGatewayForFloatingIPNotFound")
    if any(other is not floating for other in project.rows("floatingip", port_id=port["id"], fixed_ip_address=address)):
        subject = f"Cannot associate floating IP {floating['floating_ip_address']} with port {port['id']}"
        reason = f"that fixed IP already has a floating IP on external network {network_id}"
        raise ApiError(409, f"{subject} using fixed IP {address}, as {reason}.", "FloatingIPPortAlreadyAssociated")
    return {"port_id": port["id"], "fixed_ip_address": address, "router_id": router["id"], "status": "ACTIVE"}


def create_floating_ip(project: Project, body: FloatingIp) -> Json:
    if body.floating_ip_address:
        raise rows.forbidden("create_floatingip and rule:create_floatingip:floating_ip_address")
    floating = {
        "description": body.description,
        "floating_network_id": body.floating_network_id,
        "floating_ip_address": _external_address(project, "floatingip", body.floating_network_id)["ip_address"],
    }
    return rows.add(project, "floatingip", floating | _association(project, floating, body))


def update_floating_ip(project: Project, floating: Json, body: FloatingIpUpdate) -> None:
    # An empty update disassociates.
    if body.given().keys() != {"description"}:
        floating.update(_association(project, floating, body))
    floating["description"] = body.given().get("description", floating["description"])


def show_floating_ip(project: Project, floating: Json) -> Json:
    port = project.find("port", floating["port_id"])
    return {**visible(floating), "port_details": {key: port[key] for key in PORT_DETAILS} if port else None}
