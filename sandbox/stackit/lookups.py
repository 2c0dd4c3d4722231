"""The IaaS endpoints that only read."""

from sandbox.stackit.calls import REGIONAL, Call, Route
from sandbox.stackit.catalogue import IMAGES, MACHINE_TYPES, QUOTAS, ZONES, find
from sandbox.stackit.errors import Json, invalid


def _machine_types(call: Call) -> Json:
    if "filter" in call.query:
        raise invalid("filter", "the sandbox evaluates no filter expressions")
    return call.listing(MACHINE_TYPES.values())


def _quotas(call: Call) -> Json:
    return {"quotas": {name: {"limit": QUOTAS[name], "usage": used} for name, used in call.project.usage().items()}}


ROUTES = [
    Route("GET", "/v2/regions/{region}/availability-zones", 200, lambda _: {"items": ZONES}),
    Route("GET", REGIONAL + "/machine-types", 200, _machine_types),
    Route("GET", REGIONAL + "/machine-types/{id}", 200, lambda call: find(MACHINE_TYPES, "type", call.path["id"])),
    Route("GET", REGIONAL + "/images", 200, lambda call: call.listing(IMAGES.values())),
    Route("GET", REGIONAL + "/images/{id}", 200, lambda call: find(IMAGES, "image", call.path["id"])),
    Route("GET", REGIONAL + "/quotas", 200, _quotas),
]
