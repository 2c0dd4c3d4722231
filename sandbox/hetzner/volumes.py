"""Volumes, which hold no data here: they exist to outlive their servers."""

from typing import Literal

from pydantic import Field

from sandbox.hetzner import catalogue
from sandbox.hetzner.calls import Body, Call, Collection, Name
from sandbox.hetzner.errors import ApiError, Json, invalid
from sandbox.hetzner.labels import Labels
from sandbox.hetzner.model import Volume
from sandbox.hetzner.project import Project


class Create(Body):
    name: Name
    size: int = Field(ge=10, le=10240)
    labels: Labels = Field(default={})
    format: Literal["ext4", "xfs"] | None = None
    location: int | str | None = None
    server: int | None = None


def show(_: Project, volume: Volume) -> Json:
    return volume.common_fields() | {
        "size": volume.size,
        "server": volume.server,
        "location": volume.location,
        "linux_device": f"/dev/disk/by-id/scsi-0HC_Volume_{volume.id}",
        "protection": {"delete": volume.protected},
        "status": volume.status,
        "format": volume.format,
    }


def create(call: Call) -> Json:
    body, project = call.body(Create), call.project
    if (body.server is None) == (body.location is None):
        raise invalid("location", "give either a location or a server")
    server = None if body.server is None else project.servers.referenced(body.server, "server")
    location = server.location if server else catalogue.find(catalogue.LOCATIONS, str(body.location), "location")
    project.volumes.require_unused(body.name)
    volume = Volume(name=body.name, labels=body.labels, size=body.size, location=location, format=body.format)
    project.volumes.add(volume)
    creating = project.actions.start("create_volume", volume, lambda: setattr(volume, "status", "available"))
    following = []
    if server:

        def attach() -> None:
            volume.server = project.servers.get(server.id).id

        following.append(project.actions.start("attach_volume", volume, attach, after=creating).show())
    return {"volume": show(project, volume), "action": creating.show(), "next_actions": following}


def delete(call: Call) -> None:
    volume = VOLUMES.deletable(call)
    if volume.server:
        raise ApiError("service_error", f"volume with ID {volume.id} is still attached to a server")
    call.project.volumes.remove(volume)


def detach(call: Call) -> Json:
    volume = VOLUMES.idle(call)
    return call.act("detach_volume", volume, lambda: setattr(volume, "server", None))


VOLUMES = Collection("volume", lambda project: project.volumes, show)
ROUTES = VOLUMES.routes(create, delete, detach=detach)
