"""The block storage service. Volumes hold no data."""

import ast
from functools import partial

from pydantic import ConfigDict, Field

from sandbox.openstack.calls import Body, Call, Reply, Route
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.region import ZONES, Project, now, visible

TYPES = ("__DEFAULT__", "fast")


class Create(Body):
    model_config = ConfigDict(extra="ignore")

    size: int = Field(ge=1)
    name: str | None = Field(default=None, max_length=255)
    description: str | None = Field(default=None, max_length=255)
    availability_zone: str | None = None
    volume_type: str | None = None
    image: str | None = Field(default=None, alias="imageRef")
    metadata: dict[str, str] | None = None


def seed(operator: Project) -> None:
    for name in TYPES:
        operator.add("volume_type", {"name": name, "is_public": True, "description": None, "_public": True})


def type_name(project: Project, reference: str | None) -> str | None:
    wanted = reference or TYPES[0]
    return next((row["name"] for row in project.rows("volume_type") if wanted in (row["id"], row["name"])), None)


def _gigabytes(project: Project) -> int:
    return sum(volume["size"] for volume in project.rows("volume"))


def create(project: Project, body: Create) -> Json:
    region, kind = project.region, type_name(project, body.volume_type)
    if kind is None:
        raise ApiError(404, f"Volume type with name {body.volume_type} could not be found.")
    if body.availability_zone not in (None, *ZONES):
        raise ApiError(400, f"Availability zone '{body.availability_zone}' is invalid.")
    image = project.find("image", body.image)
    if body.image and image is None:
        raise ApiError(400, "Invalid image identifier or unable to access requested image.")
    if image and body.size < image["min_disk"]:
        sizes = f"Volume size {body.size}GB cannot be smaller than the image minDisk size {image['min_disk']}GB."
        raise ApiError(400, f"Invalid input received: {sizes}")
    if region.exceeds("volumes", len(project.rows("volume")) + 1):
        allowed = f"Maximum number of volumes allowed ({region.quota('volumes')})"
        raise ApiError(413, f"VolumeLimitExceeded: {allowed} exceeded for quota 'volumes'.")
    if region.exceeds("gigabytes", _gigabytes(project) + body.size):
        raise ApiError(413, "VolumeSizeExceedsAvailableQuota: Requested volume exceeds allowed gigabytes quota.")
    row = {
        **body.model_dump(include={"size", "name", "description"}),
        **dict.fromkeys(("updated_at", "snapshot_id", "source_volid", "replication_status", "consistencygroup_id")),
        "status": "creating",
        "availability_zone": body.availability_zone or ZONES[0],
        "volume_type": kind,
        "metadata": body.metadata or {},
        "created_at": now(".000000"),
        "encrypted": False,
        "multiattach": False,
        "_image": image,
        "_attachment": None,
    }
    return project.add("volume", row)


def _show(call: Call, volume: Json) -> Json:
    image = volume["_image"] if volume["status"] != "creating" else None
    shown = {
        **visible(volume),
        "user_id": call.token.user.id,
        "bootable": "true" if image else "false",
        "links": call.links(f"/volume/v3/{call.project.id}/volumes/{volume['id']}"),
        "attachments": [visible(volume["_attachment"])] if volume["status"] == "in-use" else [],
    }
    shown["os-vol-tenant-attr:tenant_id"] = shown.pop("project_id")
    if image:
        shown["volume_image_metadata"] = {
            "image_id": image["id"],
            "image_name": image["name"],
            "min_disk": str(image["min_disk"]),
        }
    return shown


def _create(call: Call) -> Reply:
    volume = create(call.project, call.body("volume", Create))
    call.project.region.later("create_volume", lambda: volume.update(status="error" if call.doomed else "available"))
    return Reply(202, {"volume": _show(call, volume)})


def _list(detailed: bool, call: Call) -> Reply:
    try:
        metadata = dict(ast.literal_eval(call.url.query.get("metadata", "{}")))
    except (ValueError, SyntaxError, TypeError) as error:
        raise ApiError(400, "Invalid input received: metadata is not a dictionary.") from error
    volumes = call.matching(reversed(call.project.rows("volume")), ("name", "status", "availability_zone"))
    shown = [_show(call, volume) for volume in volumes if metadata.items() <= volume["metadata"].items()]
    brief = [{key: volume[key] for key in ("id", "name", "links")} for volume in shown]
    return Reply(200, call.page("volumes", shown if detailed else brief))


def _delete(call: Call) -> Reply:
    volume, region = call.target("volume"), call.project.region
    if volume["status"] not in ("available", "error"):
        raise ApiError(400, "Invalid volume: Volume status must be available or error, and it must not be attached.")
    volume["status"] = "deleting"
    region.later("delete_volume", lambda: region.remove("volume", volume))
    return Reply(202)


def _types(call: Call) -> Reply:
    types = [
        {key: row[key] for key in ("id", "name", "is_public", "description")}
        for row in call.project.rows("volume_type")
    ]
    return Reply(200, {"volume_types": types})


def _limits(call: Call) -> Reply:
    absolute = {
        "maxTotalVolumes": call.project.region.quota("volumes"),
        "maxTotalVolumeGigabytes": call.project.region.quota("gigabytes"),
        "totalVolumesUsed": len(call.project.rows("volume")),
        "totalGigabytesUsed": _gigabytes(call.project),
    }
    return Reply(200, {"limits": {"rate": [], "absolute": absolute}})


def _zones(_: Call) -> Reply:
    return Reply(
        200, {"availabilityZoneInfo": [{"zoneName": zone, "zoneState": {"available": True}} for zone in ZONES]}
    )


ROUTES: list[Route] = [
    ("POST", "/volumes", _create),
    ("GET", "/volumes", partial(_list, False)),
    ("GET", "/volumes/detail", partial(_list, True)),
    ("GET", "/volumes/{id}", lambda call: Reply(200, {"volume": _show(call, call.target("volume"))})),
    ("DELETE", "/volumes/{id}", _delete),
    ("GET", "/types", _types),
    ("GET", "/limits", _limits),
    ("GET", "/os-availability-zone", _zones),
]
