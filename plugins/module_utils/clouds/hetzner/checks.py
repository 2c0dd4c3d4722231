"""Refusing Hetzner settings that cannot work, before anything is written."""

from collections.abc import Collection, Mapping, Sequence
from ipaddress import IPv4Network

from ...model.definition import API_PORT
from ...model.errors import InvalidDefinition
from ...model.goal import PoolGoal
from . import controller, load_balancer, network
from .catalogue import Catalogue
from .project import Project

# Hetzner's limit for a network; without one, what fits a firewall's 500 effective rules.
_MOST_SERVERS = 100
_MOST_SERVERS_WITHOUT_NETWORK = 150
_RESERVED_ADDRESSES = 4


def check_settings(project: Project, endpoint_ports: Mapping[int, int], pools: Collection[PoolGoal]) -> None:
    options, cluster = project.options, project.cluster
    private = options.network
    subnet = IPv4Network(private.subnet)
    for name in ("pods", "services"):
        if private.enabled and subnet.overlaps(IPv4Network(getattr(cluster.network, name))):
            raise InvalidDefinition(
                f"slipway_network.{name} overlaps slipway_hetzner.network.subnet {subnet}; move one"
            )
    servers = sum(pool.replicas for pool in pools)
    most = (
        min(_MOST_SERVERS, subnet.num_addresses - _RESERVED_ADDRESSES)
        if private.enabled
        else _MOST_SERVERS_WITHOUT_NETWORK
    )
    if servers > most:
        holder = f"the network, with subnet {subnet}," if private.enabled else "the firewall"
        raise InvalidDefinition(f"the pools have {servers} replicas, but {holder} has room for {most} servers")
    load_balancer.ports_for(project, endpoint_ports)
    if not options.load_balancer.enabled and not cluster.endpoint.host:
        raise InvalidDefinition("slipway_endpoint.host: is required, as slipway_hetzner.load_balancer is not enabled")
    if not options.load_balancer.enabled and not private.existing:
        inbound = [rule for rule in options.firewall.rules if (rule.direction, rule.protocol) == ("in", "tcp")]
        if not any(API_PORT in rule.ports for rule in inbound):
            ports = " and ".join(map(str, endpoint_ports.values()))
            raise InvalidDefinition(
                "slipway_hetzner.firewall.rules: without Slipway's load balancer, nothing could reach the control "
                f"plane; admit TCP {ports} from whatever stands behind slipway_endpoint.host"
            )


def check_references(
    project: Project, catalogue: Catalogue, locations: Sequence[str], endpoint_ports: Mapping[int, int]
) -> None:
    options, record = project.options, project.run.record
    balancer, ports = options.load_balancer, load_balancer.ports_for(project, endpoint_ports)
    checked = {"locations": [*locations], "load_balancer": [balancer.type, balancer.location, len(ports)]}
    if record.cloud_notes.get("checked") == checked and record.machines:
        return
    catalogue.network_zone  # noqa: B018 (the look-up is the check)
    controller.check_cluster_token(project)
    if options.network.existing and (brought := network.find(project)):
        network.check_has_one_subnet(brought)
    if balancer.enabled and balancer.existing:
        load_balancer.check_borrowable(project, project.brought(load_balancer.KIND, balancer.existing), ports)
    elif balancer.enabled:
        load_balancer.check_size(catalogue.balancer_type(balancer.type), len(ports))
    record.cloud_notes["checked"] = checked
