"""From a request to a server that boots."""

import base64
from typing import Annotated

from pydantic import Field

from sandbox.fabric import Host
from sandbox.faults import NoCapacity, Quota
from sandbox.stackit import nics, volumes
from sandbox.stackit.bodies import Body, Labelled, Name, Uuid
from sandbox.stackit.calls import Call
from sandbox.stackit.catalogue import CLOUD, IMAGES, MACHINE_TYPES, METRO_ZONE, REGION, find
from sandbox.stackit.errors import ApiError, Json, invalid
from sandbox.stackit.model import Group, Nic, Server, Volume, new_id, now
from sandbox.stackit.project import Project

HOST_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"
Hostname = Annotated[str, Field(max_length=63, pattern=rf"^{HOST_LABEL}(\.{HOST_LABEL})*$")]
REPEATED = {"image_id", "keypair_name", "config_drive", "metadata"}


class Networking(Body):
    network_id: Uuid | None = None
    nic_ids: list[Uuid] | None = Field(default=None, min_length=1)


class BootVolume(volumes.Contents):
    delete_on_termination: bool = False


class Create(Labelled):
    name: Hostname
    machine_type: Name
    networking: Networking
    availability_zone: str = METRO_ZONE
    image_id: Uuid | None = None
    boot_volume: BootVolume = BootVolume()
    keypair_name: str | None = None
    security_groups: list[Name] | None = None
    config_drive: bool = False
    metadata: dict[str, str] | None = None
    user_data: str | None = Field(default=None, max_length=65535)


def create(call: Call) -> Server:
    body, project = call.body(Create), call.project
    machine_type = find(MACHINE_TYPES, "machine type", body.machine_type)
    volumes.require_zone(body.availability_zone)
    if body.keypair_name:
        call.caller.identity.keypairs.get(body.keypair_name)
    if any(len(project.servers) >= quota.servers for quota in project.faults(Quota)):
        raise ApiError(403, "quota exceeded for servers")
    project.require_quota(vcpu=machine_type["vcpus"], ram=machine_type["ram"])
    (image, volume), interfaces = _boot_source(project, body), _interfaces(project, body)

    server_id = new_id()
    host = Host(
        cloud=CLOUD,
        id=server_id,
        name=body.name,
        image=image["name"],
        instance_type=body.machine_type,
        zone=body.availability_zone,
        region=REGION,
        provider_id=f"stackit://{server_id}",
        user_data=_decoded(body.user_data or ""),
        address=project.facilities.addresses.allocate(),
        private_address=interfaces[0].address,
        behind_nat=True,
    )
    given = body.model_dump(by_alias=True, exclude_none=True, include=REPEATED)
    server = Server(id=server_id, name=body.name, labels=body.labels, host=host, given=given, user_data=body.user_data)
    server.nics, server.boot_volume = interfaces, volume
    for nic in interfaces:
        project.nics.add(nic).device = server
    if volume:
        project.volumes.add(volume).server = server
        volume.status, volume.delete_on_termination = "AVAILABLE", body.boot_volume.delete_on_termination
    full = any(fault.location == host.zone for fault in project.faults(NoCapacity))
    error = "No valid host was found. There are not enough hosts available." if full else call.failure
    project.later(server, "create_server", lambda: _launch(project, server, error))
    return project.servers.add(server)


async def _launch(project: Project, server: Server, error: str | None) -> None:
    if error:
        server.status, server.error = "ERROR", error
    elif not server.deleting:
        await project.facilities.hypervisor.power_on(server.host, project.cloud)
        server.status, server.running, server.launched = "ACTIVE", True, now()


def _decoded(user_data: str) -> str:
    try:
        return base64.b64decode(user_data, validate=True).decode(errors="replace")
    except ValueError as error:
        raise invalid("userData", "must be base64") from error


def _boot_source(project: Project, body: Create) -> tuple[Json, Volume | None]:
    source = body.boot_volume.source
    if body.image_id and "boot_volume" not in body.model_fields_set:
        return find(IMAGES, "image", body.image_id), None
    if body.image_id or source is None:
        raise invalid("bootVolume", "give either imageId, or a bootVolume with a source")
    if source.type == "image":
        volume = volumes.build(project, body.boot_volume, body.availability_zone)
    else:
        volume = project.volumes.get(source.id)
        volumes.require_attachable(volume, body.availability_zone)
    if volume.image is None:
        raise invalid("bootVolume.source", "is not bootable")
    return volume.image, volume


def _interfaces(project: Project, body: Create) -> list[Nic]:
    """As in the OpenStack beneath STACKIT, a NIC that the user made keeps its own groups."""
    networking = body.networking
    groups = list(dict.fromkeys(_group(project, each) for each in body.security_groups or []))
    if networking.network_id and not networking.nic_ids:
        nic = nics.build(project, project.networks.get(networking.network_id), groups or [project.default_group])
        nic.implicit = True
        return [nic]
    if networking.network_id or not networking.nic_ids:
        raise invalid("networking", "give either networkId or nicIds")
    given = [project.nics.get(each) for each in dict.fromkeys(networking.nic_ids)]
    if busy := [nic.id for nic in given if nic.device]:
        raise ApiError(400, f"NIC {busy[0]} is in use")
    return given


def _group(project: Project, reference: str) -> Group:
    found = [group for group in project.groups if reference in (group.id, group.name)]
    if len(found) != 1:
        raise ApiError(400 if found else 404, f"{len(found)} security groups match {reference}")
    return found[0]
