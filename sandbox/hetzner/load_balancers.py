"""Load balancers: their settings, services and targets."""

import json
from typing import Literal

from pydantic import Field

from sandbox.forwarding import Forwarder
from sandbox.hetzner import catalogue, networks
from sandbox.hetzner.calls import Body, Call, Collection, Name, Selection
from sandbox.hetzner.errors import ApiError, Json, invalid, over_limit
from sandbox.hetzner.labels import Labels
from sandbox.hetzner.load_balancer_services import ListenPort, Service, updated
from sandbox.hetzner.model import LoadBalancer, Server
from sandbox.hetzner.project import Project


class Algorithm(Body):
    type: Literal["round_robin", "least_connections"]


class Target(Selection):
    use_private_ip: bool = False


class Sizing(Body):
    load_balancer_type: int | str


class Create(Sizing):
    name: Name
    labels: Labels = Field(default={})
    algorithm: Algorithm = Algorithm(type="round_robin")
    location: int | str | None = None
    network_zone: str | None = None
    network: int | None = None
    public_interface: bool = True
    services: list[Service] = Field(default=[])
    targets: list[Target] = Field(default=[])


def show(project: Project, balancer: LoadBalancer) -> Json:
    private_net = [{"network": net.id, "ip": net.members[balancer.id]} for net in project.networks_of(balancer)]
    return balancer.common_fields() | {
        "public_net": {
            "enabled": balancer.public,
            "ipv4": {"ip": balancer.forwarder.address, "dns_ptr": None},
            "ipv6": {"ip": f"2001:db8:0:{balancer.id % 65536:x}::1", "dns_ptr": None},
        },
        "private_net": private_net,
        "location": balancer.location,
        "load_balancer_type": balancer.type,
        "protection": {"delete": balancer.protected},
        "services": list(balancer.services.values()),
        "targets": [_show_target(project, balancer, reference) for reference in balancer.targets],
        "algorithm": {"type": balancer.algorithm},
        "outgoing_traffic": 0,
        "ingoing_traffic": 0,
        "included_traffic": catalogue.INCLUDED_TRAFFIC,
    }


def _show_target(project: Project, balancer: LoadBalancer, reference: int | str) -> Json:
    private = balancer.targets[reference]

    def member(server: Server) -> Json:
        network = project.shared_network(balancer, server) if private else None
        address = server.host.address
        return {
            "type": "server",
            "server": {"id": server.id, "ip": network.members[server.id] if network else address},
            "use_private_ip": private,
            "health_status": [
                {"listen_port": port, "status": balancer.forwarder.health(port, address)} for port in balancer.services
            ],
        }

    if isinstance(reference, int):
        return member(project.servers.get(reference))
    return {
        "type": "label_selector",
        "label_selector": {"selector": reference},
        "use_private_ip": private,
        "targets": [member(server) for server in project.selected(reference)],
    }


def build(project: Project, body: Create) -> LoadBalancer:
    """Adds a load balancer to the project, or raises and leaves nothing behind."""
    project.load_balancers.require_unused(body.name)
    balancer = LoadBalancer(
        name=body.name,
        labels=body.labels,
        type=_type(body),
        location=_location(body),
        algorithm=body.algorithm.type,
        public=body.public_interface,
        forwarder=Forwarder(project.facilities.addresses.allocate(), project.facilities.settings.timing),
    )
    try:
        if body.network is not None:
            project.networks.referenced(body.network, "network")
            networks.attach(project, balancer, networks.Attachment(network=body.network))
        for service in body.services:
            balancer.services[service.listen_port] = _checked_service(balancer, service)
        for target in body.targets:
            balancer.targets[_checked_target(project, balancer, target)] = target.use_private_ip
    except ApiError:
        remove(project, balancer)
        raise
    return project.load_balancers.add(balancer)


def remove(project: Project, balancer: LoadBalancer) -> None:
    balancer.forwarder.configure({})
    project.load_balancers.remove(balancer)
    for network in project.networks:
        network.members.pop(balancer.id, None)


def create(call: Call) -> Json:
    project = call.project
    balancer = build(project, call.body(Create))
    action = project.actions.start(
        "create_load_balancer", balancer, project.refresh_traffic, on_failure=lambda: remove(project, balancer)
    )
    # The private address is shown only by later reads, so that no client comes to rely on this reply for it.
    return {"load_balancer": show(project, balancer) | {"private_net": []}, "action": action.show()}


def delete(call: Call) -> None:
    remove(call.project, BALANCERS.deletable(call))


def add_service(call: Call) -> Json:
    balancer, body = BALANCERS.idle(call), call.body(Service)
    service = _checked_service(balancer, body)
    return call.act("add_service", balancer, lambda: balancer.services.update({body.listen_port: service}))


def update_service(call: Call) -> Json:
    balancer = BALANCERS.idle(call)
    port = _existing_port(call, balancer)
    service = updated(balancer.services[port], json.loads(call.content))
    return call.act("update_service", balancer, lambda: balancer.services.update({port: service}))


def delete_service(call: Call) -> Json:
    balancer = BALANCERS.idle(call)
    port = _existing_port(call, balancer)
    return call.act("delete_service", balancer, lambda: balancer.services.pop(port))


def add_target(call: Call) -> Json:
    balancer, target = BALANCERS.idle(call), call.body(Target)
    _checked_target(call.project, balancer, target)

    def add() -> None:
        # The server may have gone in the meantime.
        balancer.targets[_checked_target(call.project, balancer, target)] = target.use_private_ip

    return call.act("add_target", balancer, add)


def remove_target(call: Call) -> Json:
    balancer, reference = BALANCERS.idle(call), call.body(Selection).reference()
    if reference not in balancer.targets:
        raise invalid("target", f"{reference} is not a target of this load balancer")
    return call.act("remove_target", balancer, lambda: balancer.targets.pop(reference, None))


def change_type(call: Call) -> Json:
    balancer, wanted = BALANCERS.idle(call), _type(call.body(Sizing))
    if (
        len(balancer.services) > wanted["max_services"]
        or len(call.project.targets_of(balancer)) > wanted["max_targets"]
    ):
        raise ApiError("invalid_load_balancer_type", f"the services or targets do not fit into {wanted['name']}")
    return call.act("change_load_balancer_type", balancer, lambda: setattr(balancer, "type", wanted))


def change_algorithm(call: Call) -> Json:
    balancer, wanted = BALANCERS.idle(call), call.body(Algorithm).type
    return call.act("change_algorithm", balancer, lambda: setattr(balancer, "algorithm", wanted))


def attach_to_network(call: Call) -> Json:
    balancer = BALANCERS.idle(call)
    if call.project.networks_of(balancer):
        raise ApiError("load_balancer_already_attached", "the load balancer is already attached to a network")
    return networks.start_attaching(call, balancer)


def _type(body: Sizing) -> Json:
    return catalogue.find(catalogue.LOAD_BALANCER_TYPES, body.load_balancer_type, "load_balancer_type")


def _location(body: Create) -> Json:
    if body.location is not None and body.network_zone is None:
        return catalogue.find(catalogue.LOCATIONS, body.location, "location")
    for location in catalogue.LOCATIONS:
        if body.location is None and location["network_zone"] == body.network_zone:
            return location
    raise invalid("location", "give either a location or a known network_zone")


def _existing_port(call: Call, balancer: LoadBalancer) -> int:
    port = call.body(ListenPort).listen_port
    if port not in balancer.services:
        raise ApiError("not_found", f"no service listens on port {port}")
    return port


def _checked_service(balancer: LoadBalancer, service: Service) -> Json:
    if service.listen_port in balancer.services:
        raise ApiError("source_port_already_used", f"a service already listens on port {service.listen_port}")
    if len(balancer.services) >= balancer.type["max_services"]:
        raise over_limit("max_services")
    return service.completed()


def _checked_target(project: Project, balancer: LoadBalancer, target: Target) -> int | str:
    if target.type == "ip":
        raise ApiError("ip_not_owned", "the project's owner has no dedicated server with this address")
    reference = target.reference()
    if reference in balancer.targets:
        raise ApiError("target_already_defined", f"{reference} is already a target")
    if target.use_private_ip and not project.networks_of(balancer):
        raise ApiError("load_balancer_not_attached_to_network", "the load balancer is not attached to a network")
    if isinstance(reference, int):
        _check_reachable(project, balancer, project.servers.referenced(reference, "server"), target.use_private_ip)
    if len({*project.targets_of(balancer), *project.selected(reference)}) > balancer.type["max_targets"]:
        raise over_limit("max_targets")
    return reference


def _check_reachable(project: Project, balancer: LoadBalancer, server: Server, private: bool) -> None:
    if server.location["network_zone"] != balancer.location["network_zone"]:
        raise invalid("server", "is in another network zone than the load balancer")
    if private and not project.shared_network(balancer, server):
        raise ApiError("resolve_cloud_private_targets_error", "the server is not in the load balancer's network")
    if not private and not server.ipv4_id:
        raise ApiError("resolve_cloud_public_targets_error", "the server has no public IPv4 address")
    if not private and not balancer.public:
        raise ApiError("load_balancer_public_interface_disabled", "the load balancer has no public interface")


BALANCERS = Collection("load_balancer", lambda project: project.load_balancers, show)
ROUTES = BALANCERS.routes(
    create,
    delete,
    add_service=add_service,
    update_service=update_service,
    delete_service=delete_service,
    add_target=add_target,
    remove_target=remove_target,
    change_type=change_type,
    change_algorithm=change_algorithm,
    attach_to_network=attach_to_network,
    detach_from_network=lambda call: networks.start_detaching(call, BALANCERS.idle(call)),
    change_protection=BALANCERS.change_protection,
)
