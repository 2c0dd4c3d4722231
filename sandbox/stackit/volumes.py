"""Volumes. They hold no data."""

from typing import Literal

from sandbox.stackit.bodies import Body, Description, Labelled, Name, Redescribe, Uuid
from sandbox.stackit.calls import REGIONAL, Call, Collection
from sandbox.stackit.catalogue import IMAGES, PERFORMANCE_CLASSES, ZONES, find
from sandbox.stackit.errors import ApiError, Json, invalid
from sandbox.stackit.model import Volume, present
from sandbox.stackit.project import Project


class Source(Body):
    id: Uuid
    type: Literal["image", "volume"]


class Contents(Body):
    size: int | None = None
    performance_class: Name = "storage_premium_perf1"
    source: Source | None = None


class Create(Contents, Labelled):
    availability_zone: str
    name: Name | None = None
    description: Description | None = None


def require_zone(zone: str) -> None:
    if zone not in ZONES:
        raise invalid("availabilityZone", f"{zone} is not available")


def require_attachable(volume: Volume, zone: str) -> None:
    if volume.server or volume.deleting or volume.status != "AVAILABLE":
        raise ApiError(400, f"volume {volume.id} is not available")
    if volume.zone != zone:
        raise ApiError(400, f"volume {volume.id} is in another availability zone")


def build(project: Project, contents: Contents, zone: str) -> Volume:
    """The caller adds it to the project, once nothing else can fail."""
    image = None
    if source := contents.source:
        image = find(IMAGES, "image", source.id) if source.type == "image" else project.volumes.get(source.id).image
    smallest = image["minDiskSize"] if image else 1
    if contents.size is None or contents.size < smallest:
        raise invalid("size", f"must be at least {smallest}")
    if contents.performance_class not in PERFORMANCE_CLASSES:
        raise ApiError(404, f"performance class {contents.performance_class} not found")
    project.require_quota(volumes=1, gigabytes=contents.size)
    return Volume(zone=zone, size=contents.size, performance_class=contents.performance_class, image=image)


def _show(_: Call, volume: Volume) -> Json:
    return volume.common_fields() | present(
        {
            "availabilityZone": volume.zone,
            "size": volume.size,
            "performanceClass": volume.performance_class,
            "bootable": volume.image is not None,
            "source": {"id": volume.image["id"], "type": "image"} if volume.image else None,
            "serverId": volume.server.id if volume.server else None,
            "status": "DELETING" if volume.deleting else "ATTACHED" if volume.server else volume.status,
        }
    )


def _create(call: Call) -> Json:
    body, project = call.body(Create), call.project
    require_zone(body.availability_zone)
    volume = project.volumes.add(build(project, body, body.availability_zone))
    volume.name, volume.description, volume.labels = body.name, body.description, body.labels
    project.later(volume, "create_volume", lambda: setattr(volume, "status", "ERROR" if call.failure else "AVAILABLE"))
    return _show(call, volume)


def _delete(call: Call) -> None:
    volume = VOLUMES.target(call)
    if volume.server:
        raise ApiError(409, f"volume {volume.id} is attached to server {volume.server.id}")
    volume.deleting = True
    call.project.later(volume, "delete_volume", lambda: call.project.volumes.remove(volume))


VOLUMES = Collection(REGIONAL + "/volumes", lambda call: call.project.volumes, _show)
ROUTES = VOLUMES.reading() + VOLUMES.writing(_create, VOLUMES.patcher(Redescribe), _delete)
