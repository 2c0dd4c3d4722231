"""What is added to a server after its creation: security groups, public IPs and volumes."""

from sandbox.stackit import nics, public_ips, volumes
from sandbox.stackit.bodies import Body
from sandbox.stackit.calls import Call, Route
from sandbox.stackit.errors import ApiError, Json
from sandbox.stackit.model import Nic, Volume
from sandbox.stackit.servers import SERVERS, ports


class VolumeAttachment(Body):
    delete_on_termination: bool = False


def _ports(call: Call) -> list[Nic]:
    server = SERVERS.target(call)
    if not ports(server):
        raise ApiError(404, f"server {server.id} could not be found as device id on any ports")
    return server.nics


def _list_nics(call: Call) -> Json:
    return call.listing(nics.show(call, nic) for nic in ports(SERVERS.target(call)))


def _add_group(call: Call) -> None:
    interfaces, group = _ports(call), call.project.groups.get(call.path["other"])
    if any(group in nic.groups for nic in interfaces):
        raise ApiError(400, f"Invalid input for security_groups. Reason: Duplicate items in the list: '{group.id}'.")
    if not all(nic.security for nic in interfaces):
        raise ApiError(400, "security groups need nicSecurity")
    for nic in interfaces:
        nic.groups.append(group)


def _remove_group(call: Call) -> None:
    group = call.project.groups.get(call.path["other"])
    members = [nic for nic in _ports(call) if group in nic.groups]
    if not members:
        raise ApiError(404, f"security group {group.id} is not attached to this server")
    for nic in members:
        nic.groups.remove(group)


def _add_public_ip(call: Call) -> None:
    nic, public_ip = _ports(call)[0], call.project.public_ips.get(call.path["other"])
    if public_ip.nic not in (None, nic):
        raise ApiError(409, f"public IP {public_ip.id} is in use")
    public_ips.attach(call.project, public_ip, nic)


def _remove_public_ip(call: Call) -> None:
    public_ip = call.project.public_ips.get(call.path["other"])
    if public_ip.nic not in _ports(call):
        raise ApiError(404, f"public IP {public_ip.id} is not attached to this server")
    public_ip.nic = None


def _show_volume(call: Call, volume: Volume) -> Json:
    return {"serverId": call.path["id"], "volumeId": volume.id, "deleteOnTermination": volume.delete_on_termination}


def _list_volumes(call: Call) -> Json:
    server = SERVERS.target(call)
    return call.listing(_show_volume(call, volume) for volume in call.project.volumes if volume.server is server)


def _attached_volume(call: Call) -> Volume:
    volume = call.project.volumes.get(call.path["other"])
    if volume.server is not SERVERS.target(call):
        raise ApiError(404, f"volume {volume.id} is not attached to this server")
    return volume


def _add_volume(call: Call) -> Json:
    server, volume = SERVERS.target(call), call.project.volumes.get(call.path["other"])
    if server.deleting or not server.launched:
        raise ApiError(409, f"server {server.id} is not ready")
    volumes.require_attachable(volume, server.host.zone)
    volume.server, volume.delete_on_termination = server, call.body(VolumeAttachment).delete_on_termination
    return _show_volume(call, volume)


def _update_volume(call: Call) -> Json:
    volume, body = _attached_volume(call), call.body(VolumeAttachment)
    if body.model_fields_set:
        volume.delete_on_termination = body.delete_on_termination
    return _show_volume(call, volume)


def _remove_volume(call: Call) -> None:
    volume = _attached_volume(call)
    if volume is SERVERS.target(call).boot_volume:
        raise ApiError(409, "a boot volume cannot be detached")
    volume.server = None


SERVER = SERVERS.path + "/{id}"
ROUTES = [
    Route("GET", SERVER + "/nics", 200, _list_nics),
    Route("PUT", SERVER + "/security-groups/{other}", 202, _add_group),
    Route("DELETE", SERVER + "/security-groups/{other}", 204, _remove_group),
    Route("PUT", SERVER + "/public-ips/{other}", 202, _add_public_ip),
    Route("DELETE", SERVER + "/public-ips/{other}", 204, _remove_public_ip),
    Route("GET", SERVER + "/volume-attachments", 200, _list_volumes),
    Route("GET", SERVER + "/volume-attachments/{other}", 200, lambda call: _show_volume(call, _attached_volume(call))),
    Route("PUT", SERVER + "/volume-attachments/{other}", 202, _add_volume),
    Route("PATCH", SERVER + "/volume-attachments/{other}", 200, _update_volume),
    Route("DELETE", SERVER + "/volume-attachments/{other}", 204, _remove_volume),
]
