"""A server as Nova and Neutron are asked for it, with every reference resolved. Making one changes nothing."""

from dataclasses import dataclass

from ...model.definition import CONTROL_PLANE, Definition, variable_of
from ...model.errors import Rejected
from ...model.options.access import Group
from ...model.options.base import merged
from ...model.options.openstack import ExtraPort, OpenStackMachine
from ...model.options.pool import Pool
from ..ledger import Json
from . import references
from .api import NETWORK, SUBNET, VOLUME
from .project import Project


@dataclass(frozen=True)
class Blueprint:
    role: Group
    settings: OpenStackMachine
    flavor: Json
    image_id: str
    zone: str | None
    key_name: str | None
    group_ids: list[str]
    """The user's own."""
    extra_ports: list[Json]
    server_group_id: str | None


def settings_of(project: Project, pool: Pool | None) -> OpenStackMachine:
    return OpenStackMachine.parse(merged(project.options.machines.given(), pool.openstack.given() if pool else {}))


def pool_named(project: Project, name: str | None) -> Pool | None:
    return project.cluster.pools.get(name or "") if isinstance(project.cluster, Definition) else None


def for_machine(project: Project, pool: str | None, flavor: str, image: str, zone: str) -> Blueprint:
    role: Group = "control-plane" if pool == CONTROL_PLANE else "worker"
    settings = settings_of(project, pool_named(project, pool))
    return _resolved(project, variable_of(pool), role, settings, (flavor, image, zone))


def for_bastion(project: Project) -> Blueprint:
    options = project.options.bastion
    spec = (str(options.type), str(options.image), options.zone)
    return _resolved(project, "slipway_openstack.bastion", "bastion", options.machine, spec)


def _resolved(
    project: Project, field: str, role: Group, settings: OpenStackMachine, spec: tuple[str, str, str | None]
) -> Blueprint:
    flavor, image = references.flavor(project, field, spec[0]), references.image(project, field, spec[1])
    _check_sizes(field, settings, flavor, image)
    if (settings.root_volume or settings.volumes) and not project.api.offers(VOLUME):
        raise Rejected("ServiceMissing", f"{field}: this cloud has no Cinder, so machines cannot have volumes")
    shared = [] if role == "bastion" else project.options.security_groups.existing
    own_group = settings.server_group
    return Blueprint(
        role=role,
        settings=settings,
        flavor=flavor,
        image_id=image["id"],
        zone=references.zone(project, field, spec[2]),
        key_name=references.key_pair(project),
        group_ids=[references.group_id(project, name) for name in (*shared, *settings.security_groups)],
        extra_ports=[_extra_port(project, f"{field}.ports", port) for port in settings.ports],
        server_group_id=references.server_group_id(project, field, own_group) if own_group else None,
    )


def _check_sizes(field: str, settings: OpenStackMachine, flavor: Json, image: Json) -> None:
    disk = settings.root_volume.size if settings.root_volume else flavor["disk"]
    if not disk:
        raise Rejected("DoesNotFit", f"{field}: the flavor {flavor['name']} has no disk; give it a root_volume")
    for what, has, needs in (("GiB of disk", disk, image["min_disk"]), ("MiB of RAM", flavor["ram"], image["min_ram"])):
        if has < (needs or 0):
            raise Rejected("DoesNotFit", f"{field}: the image {image['name']} needs {needs} {what}, and gets {has}")


def _extra_port(project: Project, field: str, port: ExtraPort) -> Json:
    network = references.find(project, f"{field}.network", NETWORK, port.network)
    body = {"network_id": network["id"], "binding:vnic_type": port.vnic_type}
    if port.subnet:
        subnet = references.find(project, f"{field}.subnet", SUBNET, port.subnet, network_id=network["id"])
        body["fixed_ips"] = [{"subnet_id": subnet["id"]}]
    filtered = network.get("port_security_enabled") if port.port_security is None else port.port_security
    return body | {"port_security_enabled": filtered}
