"""What the user names and the cloud must have. Looked up only before creating, and once in a run."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from ...model.errors import Rejected
from ...model.options.base import suggestion
from ...model.options.openstack import Filter
from ..ledger import Json
from .api import FLAVOR, GROUP, IMAGE, KEY_PAIR, SERVER_GROUP, Kind
from .project import Project

ANY_ZONE = "(any zone)"

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def matching(project: Project, kind: Kind, wanted: Filter | None, **exactly: Any) -> list[Json]:
    """Neutron's resources. A name that looks like an ID may be either."""
    tags = wanted.tags if wanted else []
    given = wanted.model_dump(exclude={"tags"}, exclude_none=True) if wanted else {}
    attempts = [given]
    if _UUID.fullmatch(given.get("name", "")) and "id" not in given:
        attempts.insert(0, {("id" if key == "name" else key): value for key, value in given.items()})
    for fields in ({**attempt, **exactly} for attempt in attempts):
        listed = project.api.listing(kind, **fields, **({"tags": ",".join(tags)} if tags else {}))
        found = [each for each in listed if fields.items() <= each.items() and set(tags) <= set(each.get("tags", []))]
        if found:
            return found
    return []


def the_one(field: str, kind: Kind, found: list[Json], wanted: object, known: Iterable[str] = ()) -> Json:
    described = wanted.given() if isinstance(wanted, Filter) else wanted
    if len(found) > 1:
        names = ", ".join(f"{each['name']} ({each['id']})" for each in found[:5])
        raise Rejected("Ambiguous", f"{field}: {len(found)} {kind.title}s fit: {names}; name one, by ID if need be")
    if not found:
        advice = suggestion(str(wanted), known) if known else "create it, or fix the reference"
        raise Rejected("ReferenceNotFound", f"{field}: the project has no {kind.title} {described!r}; {advice}")
    return found[0]


def find(project: Project, field: str, kind: Kind, wanted: Filter | None, **exactly: Any) -> Json:
    return the_one(field, kind, matching(project, kind, wanted, **exactly), wanted or exactly)


def group_id(project: Project, name: str) -> str:
    def look() -> Json:
        return find(project, "security_groups", GROUP, Filter.parse({"name": name}))

    return str(_once(project, f"group {name}", look)["id"])


def flavor(project: Project, field: str, name: str) -> Json:
    """Types are written in any case."""
    flavors = _once(project, "flavors", lambda: project.api.listing(FLAVOR))
    found = [each for each in flavors if name in (each["name"].lower(), each["id"].lower())]
    return the_one(f"{field}.type", FLAVOR, found, name, [each["name"] for each in flavors])


def image(project: Project, field: str, name: str) -> Json:
    def look() -> Json:
        by_id = project.api.get(IMAGE, name) if _UUID.fullmatch(name) else None
        found = [by_id] if by_id else [each for each in project.api.listing(IMAGE, name=name) if each["name"] == name]
        return the_one(f"{field}.image", IMAGE, [each for each in found if each["status"] == "active"], name)

    return dict(_once(project, f"image {name}", look))


def zones(project: Project) -> dict[str, str]:
    """Nova's available zones, by their names in lower case."""
    listed = _once(project, "zones", lambda: project.api.read("compute", "/os-availability-zone"))
    available = [each["zoneName"] for each in listed["availabilityZoneInfo"] if each["zoneState"]["available"]]
    return {name.lower(): name for name in sorted(available)}


def zone(project: Project, field: str, name: str | None) -> str | None:
    if name is None or name == ANY_ZONE:
        return None
    known = zones(project)
    if name.lower() not in known:
        advice = suggestion(name, known.values())
        message = f"{field}: Nova has no available zone {name!r} (see slipway_openstack.availability_zones); {advice}"
        raise Rejected("ReferenceNotFound", message)
    return known[name.lower()]


def key_pair(project: Project) -> str | None:
    for name in project.options.ssh_keys:
        pairs = [each["keypair"] for each in _once(project, "key pairs", lambda: project.api.listing(KEY_PAIR))]
        found = [each for each in pairs if each["name"] == name]
        return str(the_one("slipway_openstack.ssh_keys", KEY_PAIR, found, name, [e["name"] for e in pairs])["name"])
    return None


def server_group_id(project: Project, field: str, name: str) -> str:
    found = [each for each in project.api.listing(SERVER_GROUP) if name in (each["name"], each["id"])]
    return str(the_one(f"{field}.server_group", SERVER_GROUP, found, name)["id"])


def _once(project: Project, key: str, look: Callable[[], Any]) -> Any:
    memo = project.api.login.memo
    if (known := memo.get(key)) is None:
        memo.put(key, known := look())
    return known
