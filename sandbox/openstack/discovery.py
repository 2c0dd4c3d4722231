"""The catalogue and the version documents, which need no token."""

import uuid

from sandbox.openstack.errors import Json
from sandbox.openstack.region import REGION

# By the first part of a path: the service's type and name, and what its endpoint adds to that part.
SERVICES = {
    "identity": ("identity", "keystone", "/v3"),
    "compute": ("compute", "nova", "/v2.1"),
    "network": ("network", "neutron", ""),
    "image": ("image", "glance", ""),
    "volume": ("volumev3", "cinderv3", "/v3/{project}"),
    "load-balancer": ("load-balancer", "octavia", ""),
}


def catalogue(origin: str, project: str) -> list[Json]:
    def stable_id(text: str) -> str:
        return uuid.uuid5(uuid.NAMESPACE_URL, text).hex

    return [
        {
            "id": stable_id(name),
            "type": kind,
            "name": name,
            "endpoints": [
                {
                    "id": stable_id(name + interface),
                    "interface": interface,
                    "region": REGION,
                    "region_id": REGION,
                    "url": f"{origin}/{prefix}{suffix.format(project=project)}",
                }
                for interface in ("public", "internal")
            ],
        }
        for prefix, (kind, name, suffix) in SERVICES.items()
    ]


def document(origin: str, path: str, newest_microversion: int) -> tuple[int, Json] | None:
    """The status and version document at this path, if there is one."""

    def version(name: str, location: str, status: str = "CURRENT", **range: str) -> Json:
        return {"id": name, "status": status, "links": [{"rel": "self", "href": f"{origin}/{location}"}], **range}

    def series(location: str, newest: int) -> list[Json]:
        return [version(f"v2.{n}", location, "CURRENT" if n == newest else "SUPPORTED") for n in range(newest + 1)]

    identity = version("v3.14", "identity/v3/", "stable")
    compute = version("v2.1", "compute/v2.1/", version=f"2.{newest_microversion}", min_version="2.1")
    volume = version("v3.0", "volume/v3/", version="3.70", min_version="3.0")
    documents: dict[str, tuple[int, Json]] = {
        "identity": (300, {"versions": {"values": [identity]}}),
        "identity/v3": (200, {"version": identity}),
        "compute": (200, {"versions": [compute]}),
        "compute/v2.1": (200, {"version": compute}),
        "network": (200, {"versions": series("network/v2.0/", 0)}),
        "image": (300, {"versions": series("image/v2/", 15)[::-1]}),
        "volume": (300, {"versions": [volume]}),
        "volume/v3": (200, {"versions": [volume]}),
        "load-balancer": (200, {"versions": series("load-balancer/v2", 26)}),
    }
    return documents.get(path.strip("/"))
