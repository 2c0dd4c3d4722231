"""Who can reach whom: networks, routers, security groups and allowed ranges."""

from collections.abc import Iterator
from ipaddress import ip_network

from sandbox.fabric import Transport
from sandbox.openstack.errors import Json
from sandbox.openstack.neutron import ports, routers, security_groups
from sandbox.openstack.region import Region
from sandbox.security_groups import Packet, Permit, allows, applicable, within


def server_behind(region: Region, port: Json) -> Json | None:
    """Only while it runs."""
    server = region.tables["server"].get(port["device_id"])
    return server if server and server["_state"] == "active" and port["admin_state_up"] else None


def balancer_behind(region: Region, port: Json) -> Json | None:
    serving = (
        row for row in region.rows("loadbalancer", vip_port_id=port["id"], admin_state_up=True) if row["_amphora"]
    )
    return next(serving, None)


def tcp_listeners(region: Region, balancer: Json) -> dict[int, Json]:
    return {
        listener["protocol_port"]: listener
        for listener in region.rows("listener", _balancer=balancer["id"], admin_state_up=True)
        if listener["protocol"] != "UDP" and listener["provisioning_status"] != "PENDING_CREATE"
    }


def _permits(region: Region, port: Json) -> Iterator[Permit]:
    for rule in region.rows("security_group_rule"):
        if rule["security_group_id"] in port["security_groups"]:
            # To Neutron, protocol 0 is any.
            protocol = security_groups.protocol_number(rule["protocol"]) or None
            span = (rule["port_range_min"], rule["port_range_max"]) if rule["port_range_min"] else None
            remote = (rule["normalized_cidr"], rule["remote_group_id"])
            yield Permit(rule["direction"], rule["ethertype"], protocol, span, *remote)


def _passes(region: Region, port: Json, direction: str, peer: str, groups: list[str], packet: Packet) -> bool:
    return not port["port_security_enabled"] or allows(_permits(region, port), direction, peer, groups, packet)


def neighbour(region: Region, source: Json, address: str) -> Json | None:
    """The port with that fixed address, on the source's network or behind one of its routers."""
    networks = {source["network_id"]} | {
        interface["network_id"]
        for fixed in source["fixed_ips"]
        for router in routers.of_subnet(region, fixed["subnet_id"])
        for interface in routers.interfaces(region, router)
    }
    return next(
        (port for port in region.rows("port") if port["network_id"] in networks and address in ports.addresses(port)),
        None,
    )


def _public_source(region: Region, port: Json) -> str | None:
    """The address that this port's packets carry outside: its floating IP, or else its router's."""
    router = routers.way_out(region, port["fixed_ips"][0]["subnet_id"])
    if router is None or not router["admin_state_up"]:
        return None
    own = [floating["floating_ip_address"] for floating in region.rows("floatingip", port_id=port["id"])]
    return str(own[0] if own else router["external_gateway_info"]["external_fixed_ips"][0]["ip_address"])


def arrival(
    region: Region, port: Json, sender: str, groups: list[str], number: int, transport: Transport
) -> str | None:
    """The loopback address that takes what `sender` sends to this port, if anything does."""
    if balancer := balancer_behind(region, port):
        listener = tcp_listeners(region, balancer).get(number) if transport == "tcp" else None
        ranges = (listener["allowed_cidrs"] or ["0.0.0.0/0"]) if listener else []
        return balancer["_address"] if within(sender, ranges) else None
    server = server_behind(region, port)
    return (
        server["_host"].address
        if server and _passes(region, port, "ingress", sender, groups, Packet(number, transport))
        else None
    )


def route(region: Region, source: Json, address: str, number: int, transport: Transport) -> str | None:
    """Where a connection from the port `source` ends."""
    if not source["fixed_ips"] or not source["admin_state_up"]:
        return None
    if target := neighbour(region, source, address):
        sender, own_groups, far_groups = (
            ports.addresses(source)[0],
            source["security_groups"],
            target["security_groups"],
        )
    else:
        # Past address translation, no rule knows either side as a member of a group.
        own_groups = far_groups = []
        floating = region.rows("floatingip", floating_ip_address=address)
        target = region.tables["port"].get(floating[0]["port_id"]) if floating else None
        sender = _public_source(region, source) or ""
    if (
        not target
        or not sender
        or not _passes(region, source, "egress", address, far_groups, Packet(number, transport))
    ):
        return None
    return arrival(region, target, sender, own_groups, number, transport)


def open_to_outside(region: Region, port: Json, number: int) -> bool:
    """A program outside the sandbox stands for any address but those of the port's own network."""
    inside = [ip_network(subnet["cidr"]) for subnet in region.rows("subnet", network_id=port["network_id"])]

    def is_inside(cidr: str) -> bool:
        remote = ip_network(cidr)
        return any(remote[0] in subnet and remote[-1] in subnet for subnet in inside)

    return not port["port_security_enabled"] or any(
        number in each.ports and not each.remote_group and not is_inside(each.cidr)
        for each in applicable(_permits(region, port), "ingress", "tcp")
    )
