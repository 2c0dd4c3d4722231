"""The read-only endpoints: the catalogue, and the progress of actions."""

from sandbox.faults import NoCapacity
from sandbox.hetzner import catalogue
from sandbox.hetzner.calls import Call, Route
from sandbox.hetzner.errors import ApiError, Json
from sandbox.hetzner.project import CLOUD, Project


def exhausted_locations(project: Project) -> set[str]:
    return {fault.location for fault in project.facilities.faults.standing(CLOUD, NoCapacity)}


def _catalogue_routes(kind: str, entries: list[Json]) -> list[Route]:
    def current(project: Project) -> list[Json]:
        return [_with_availability(project, entry) for entry in entries] if kind == "server_type" else entries

    def get(call: Call) -> Json:
        for entry in current(call.project):
            if entry["id"] == call.id:
                return {kind: entry}
        raise ApiError("not_found", f"{kind} with ID {call.id} not found")

    return [
        ("GET", f"/{kind}s", lambda call: call.listing(f"{kind}s", current(call.project))),
        ("GET", f"/{kind}s/{{id}}", get),
    ]


def _with_availability(project: Project, server_type: Json) -> Json:
    exhausted = exhausted_locations(project)
    offers = [
        offer | {"available": False} if offer["name"] in exhausted else offer for offer in server_type["locations"]
    ]
    return server_type | {"locations": offers}


def _list_actions(call: Call) -> Json:
    if "id" not in call.query:
        raise ApiError("deprecated_api_endpoint", "actions can only be listed by id")
    known = call.project.actions.by_id
    return {"actions": [known[number].show() for number in call.numbers("id") if number in known]}


def _get_action(call: Call) -> Json:
    if action := call.project.actions.by_id.get(call.id):
        return {"action": action.show()}
    raise ApiError("not_found", f"action with ID {call.id} not found")


ROUTES: list[Route] = [
    ("GET", "/actions", _list_actions),
    ("GET", "/actions/{id}", _get_action),
    ("GET", "/pricing", lambda _: {"pricing": catalogue.PRICING}),
    *_catalogue_routes("location", catalogue.LOCATIONS),
    *_catalogue_routes("server_type", catalogue.SERVER_TYPES),
    *_catalogue_routes("load_balancer_type", catalogue.LOAD_BALANCER_TYPES),
    *_catalogue_routes("image", catalogue.IMAGES),
]
