"""The image service, which only shows what the cloud provides."""

from sandbox.openstack.calls import Call, Reply, Route
from sandbox.openstack.errors import Json
from sandbox.openstack.region import Project, now, visible

# With the least disk that each needs, in GiB.
IMAGES = {"tiny": 0, "ubuntu-24.04": 4, "talos-v1.12": 2, "never-boots": 0}
FILTERS = ("name", "id", "status", "visibility", "owner", "disk_format", "os_hidden")


def seed(operator: Project) -> None:
    for name, min_disk in IMAGES.items():
        size = min_disk * 2**30 or 2**20
        shape = {"disk_format": "raw", "container_format": "bare", "size": size, "virtual_size": size}
        state = {"status": "active", "visibility": "public", "protected": False, "os_hidden": False, "_public": True}
        origin = {"owner": operator.id, "created_at": now(), "updated_at": now()}
        operator.add(
            "image", {"name": name, "min_disk": min_disk, "min_ram": 0, "tags": [], **shape, **state, **origin}
        )


def _show(image: Json) -> Json:
    path = f"/v2/images/{image['id']}"
    shown = {**visible(image), "self": path, "file": f"{path}/file", "schema": "/v2/schemas/image"}
    del shown["project_id"]
    return shown


def _list(call: Call) -> Reply:
    tags = set(call.url.query.getall("tag", []))
    images = [image for image in call.matching(call.project.rows("image"), FILTERS) if tags <= set(image["tags"])]
    reply = {**call.page("images", images, _show), "first": "/v2/images", "schema": "/v2/schemas/images"}
    for link in reply.pop("images_links", []):
        reply["next"] = link["href"].removeprefix(f"{call.url.origin()}/image")
    return Reply(200, reply)


ROUTES: list[Route] = [
    ("GET", "/images", _list),
    ("GET", "/images/{id}", lambda call: Reply(200, _show(call.target("image")))),
]
