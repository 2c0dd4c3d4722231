"""A request for a server, and all that Nova checks before it accepts one."""

from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import Base64Bytes, BeforeValidator, Field

from sandbox.openstack import cinder
from sandbox.openstack.calls import Body, Call
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.nova import catalogue
from sandbox.openstack.region import ZONES, Project

MAX_USER_DATA = 65535
# The microversion that brought each field.
INTRODUCED = {"description": 19, "tags": 52, "hostname": 90}


def _within_limit(encoded: object) -> object:
    if not isinstance(encoded, str) or len(encoded) > MAX_USER_DATA:
        raise ValueError(f"is too long, or no string; the maximum is {MAX_USER_DATA} characters")
    return encoded


Name = Annotated[str, Field(min_length=1, max_length=255)]
Metadata = Annotated[
    dict[Annotated[str, Field(pattern=r"^[a-zA-Z0-9\-_:. ]{1,255}$")], Annotated[str, Field(max_length=255)]],
    Field(max_length=128),
]
Tags = Annotated[list[Annotated[str, Field(min_length=1, max_length=60, pattern="^[^,/]*$")]], Field(max_length=50)]


class Nic(Body):
    uuid: str | None = None
    port: str | None = None
    fixed_ip: IPv4Address | None = None
    tag: str | None = None


class Device(Body):
    source_type: Literal["image", "volume", "blank"]
    destination_type: Literal["volume", "local"] = "local"
    uuid: str | None = None
    boot_index: int | None = None
    volume_size: int | None = Field(default=None, ge=1)
    volume_type: str | None = None
    delete_on_termination: bool = False
    device_name: str | None = None
    device_type: str | None = None
    disk_bus: str | None = None
    guest_format: str | None = None
    tag: str | None = None


class Order(Body):
    name: Name
    flavor: str = Field(alias="flavorRef")
    image: str = Field(default="", alias="imageRef")
    networks: list[Nic] | Literal["auto", "none"] = "auto"
    devices: list[Device] = Field(default=[], alias="block_device_mapping_v2")
    security_groups: list[dict[Literal["name"], str]] = Field(default=[])
    availability_zone: str | None = None
    key_name: Name | None = None
    config_drive: bool = False
    user_data: Annotated[Base64Bytes, BeforeValidator(_within_limit)] = b""
    metadata: Metadata = Field(default={})
    tags: Tags = Field(default=[])
    description: str | None = Field(default=None, max_length=255)
    hostname: str | None = Field(default=None, pattern="^[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$")
    min_count: Literal[1] = 1
    max_count: Literal[1] = 1


def read(call: Call) -> Order:
    order = call.body("server", Order)
    for name in order.model_fields_set:
        if call.microversion < INTRODUCED.get(name, 0):
            raise call.unknown_field("server", name)
    if call.microversion < 67 and any("volume_type" in device.model_fields_set for device in order.devices):
        raise call.unknown_field("block_device_mapping_v2", "volume_type")
    if call.microversion >= 37 and "networks" not in order.model_fields_set:
        raise ApiError(400, "Invalid input for field/attribute server. 'networks' is a required property")
    if order.availability_zone not in (None, *ZONES):
        raise ApiError(400, "The requested availability zone is not available")
    if order.key_name and not call.project.rows("keypair", name=order.key_name):
        raise ApiError(400, "Invalid key_name provided.")
    return order


def required(project: Project, kind: str, identifier: str | None, message: str) -> Json:
    if row := project.find(kind, identifier):
        return row
    raise ApiError(400, message.format(identifier))


def flavor(project: Project, order: Order) -> Json:
    chosen = required(project, "flavor", order.flavor, "Flavor {} could not be found.")
    used = catalogue.usage([server["_flavor"] for server in project.rows("server")])
    for resource, amount in catalogue.usage([chosen]).items():
        if project.region.exceeds(resource, used[resource] + amount):
            state = f"already used {used[resource]} of {project.region.quota(resource)} {resource}"
            raise ApiError(403, f"Quota exceeded for {resource}: Requested {amount}, but {state}")
    return chosen


def group(call: Call) -> str | None:
    hints = call.content.get("os:scheduler_hints") or call.content.get("OS-SCH-HNT:scheduler_hints") or {}
    if "group" not in hints:
        return None
    found = required(call.project, "server_group", hints["group"], "Instance group {} could not be found.")
    if call.project.region.exceeds("server_group_members", len(call.project.rows("server", _group=found["id"])) + 1):
        raise ApiError(403, "Quota exceeded, too many servers in group")
    return str(found["id"])


def security_groups(project: Project, order: Order) -> list[str] | None:
    """For the ports that Nova makes itself; those it is handed keep their own."""
    identifiers = []
    for name in (reference.get("name") for reference in order.security_groups):
        found = [group["id"] for group in project.rows("security_group") if name in (group["id"], group["name"])]
        if not found:
            raise ApiError(400, f"Unable to find security_group with name or id '{name}'")
        if len(found) > 1:
            raise ApiError(409, f"Multiple security groups found matching '{name}'. Use an ID to be more specific.")
        identifiers += found
    return identifiers or None


def nics(project: Project, order: Order) -> list[Nic]:
    if order.networks == "none":
        return []
    if order.networks == "auto":
        own = project.owned("network")
        if len(own) > 1:
            raise ApiError(409, "Multiple possible networks found, use a Network ID to be more specific.")
        return [Nic(uuid=network["id"]) for network in own]
    for nic in order.networks:
        if nic.port:
            port = required(project, "port", nic.port, "Port id {} could not be found.")
            if port["device_id"]:
                raise ApiError(409, f"Port {nic.port} is still in use.")
            if not port["fixed_ips"]:
                raise ApiError(400, f"Port {nic.port} requires a FixedIP in order to be used.")
        else:
            network = required(project, "network", nic.uuid, "Network {} could not be found.")
            if not project.region.rows("subnet", network_id=network["id"]):
                raise ApiError(400, f"Network {nic.uuid} requires a subnet in order to boot instances on.")
    return order.networks


def free_volume(project: Project, identifier: str | None) -> Json:
    volume = required(project, "volume", identifier, "Block Device Mapping is Invalid: failed to get volume {}.")
    if volume["status"] != "available":
        raise ApiError(400, f"Invalid volume: Volume {identifier} status must be available, but is {volume['status']}.")
    return volume


def boot_image(project: Project, order: Order) -> Json:
    """Checks every device, and finds what the server will boot."""
    image = required(project, "image", order.image, "Can not find requested image") if order.image else None
    for device in order.devices:
        content = _content(project, device)
        if device.boot_index == 0:
            if content is None:
                raise ApiError(400, f"Block Device {device.uuid} is not bootable.")
            if order.image and device.source_type == "image" and device.destination_type == "volume":
                raise ApiError(400, "Block Device Mapping is Invalid: Boot sequence for the instance is not valid.")
            image = content
    if image is None:
        raise ApiError(400, "Block Device Mapping is Invalid: You specified no image and no device to boot from.")
    return image


def _content(project: Project, device: Device) -> Json | None:
    if device.source_type == "volume":
        image: Json | None = free_volume(project, device.uuid)["_image"]
        return image
    if device.destination_type == "volume" and not device.volume_size:
        raise ApiError(400, "Block Device Mapping is Invalid: a new volume needs a non-zero size specified.")
    if cinder.type_name(project, device.volume_type) is None:
        raise ApiError(400, f"Volume type {device.volume_type} could not be found.")
    if device.source_type == "blank":
        return None
    image = required(project, "image", device.uuid, "Block Device Mapping is Invalid: failed to get image {}.")
    if device.volume_size and device.volume_size < image["min_disk"]:
        raise ApiError(400, "Volume is smaller than the minimum size specified in image metadata.")
    return image
