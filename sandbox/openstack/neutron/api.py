"""Neutron's endpoints, which work alike for every kind of resource."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from sandbox.faults import LimitedResource
from sandbox.openstack.calls import PAGING, TAG_FILTERS, Body, Call, Reply, Route
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.neutron import networks, ports, routers, rows, security_groups
from sandbox.openstack.region import Project, now, visible

STANDARD_FILTERS = {"id", "project_id", "tenant_id", "status", "revision_number"}
OWNER_KEYS = ("project_id", "tenant_id")
EXTENSIONS = (
    *("allowed-address-pairs", "external-net", "filter-validation", "net-mtu", "net-mtu-writable", "pagination"),
    *("port-security", "quota_details", "quotas", "router", "security-group", "standard-attr-description"),
    *("standard-attr-tag",),
)


class Tags(Body):
    tags: list[rows.Text] = Field(max_length=50)


@dataclass(frozen=True)
class Collection:
    kind: LimitedResource
    create_body: type[Body]
    create: Callable[[Project, Any], Json]
    update_body: type[Body] | None = None
    update: Callable[[Project, Json, Any], None] | None = None
    release: Callable[[Project, Json], None] | None = None
    """Refuses a deletion, or removes what goes with the resource."""
    show: Callable[[Project, Json], Json] = lambda _, row: visible(row)
    more_filters: tuple[str, ...] = ()

    def routes(self) -> list[Route]:
        path = f"/{self.kind.replace('_', '-')}s"
        return [
            ("GET", path, self._list),
            ("POST", path, self._create),
            ("GET", path + "/{id}", self._get),
            ("PUT", path + "/{id}", self._update),
            ("DELETE", path + "/{id}", self._delete),
            ("GET", path + "/{id}/tags", lambda call: Reply(200, {"tags": call.target(self.kind)["tags"]})),
            ("PUT", path + "/{id}/tags", self._replace_tags),
            ("DELETE", path + "/{id}/tags", self._remove_tags),
            ("PUT", path + "/{id}/tags/{tag}", self._add_tag),
            ("DELETE", path + "/{id}/tags/{tag}", self._remove_tags),
        ]

    def _list(self, call: Call) -> Reply:
        filters = STANDARD_FILTERS | _attributes(self.create_body) - {"tags"} | set(self.more_filters)
        if unknown := sorted(call.url.query.keys() - filters - PAGING - TAG_FILTERS.keys() - {"fields"}):
            raise ApiError(400, f"{unknown} is invalid attribute for filtering")
        entries = [self.show(call.project, row) for row in call.project.rows(self.kind)]
        entries = call.tagged(call.matching(entries, filters - {"fixed_ips"}))
        for condition in call.url.query.getall("fixed_ips", []):
            key, _, value = condition.partition("=")
            entries = [entry for entry in entries if any(fixed.get(key) == value for fixed in entry["fixed_ips"])]
        return Reply(200, call.page(f"{self.kind}s", entries, call.selected_fields))

    def _get(self, call: Call) -> Reply:
        return Reply(200, {self.kind: call.selected_fields(self.show(call.project, call.target(self.kind)))})

    def _create(self, call: Call) -> Reply:
        project, plural = call.project, f"{self.kind}s"
        in_bulk = isinstance(call.content, dict) and isinstance(call.content.get(plural), list)
        bodies = [self._creation(call, item) for item in (call.member(plural) if in_bulk else [call.member(self.kind)])]
        if not bodies:
            raise ApiError(400, "Resources required")
        if self.kind == "security_group_rule" and len({body.fields()["security_group_id"] for body in bodies}) > 1:
            message = "Only allowed to update rules for one security profile at a time"
            raise ApiError(400, message, "SecurityGroupNotSingleGroupRules")
        rows.require_room(project, self.kind, len(bodies))
        made: list[Json] = []
        try:
            for body in bodies:
                made.append(self.create(project, body))
        except ApiError:
            for row in made:
                self._remove(project, row)
            raise
        shown = [self.show(project, row) for row in made]
        return Reply(201, {plural: shown} if in_bulk else {self.kind: shown[0]})

    def _creation(self, call: Call, content: object) -> Body:
        if isinstance(content, dict):
            if "tags" in content and self.kind != "port":
                raise ApiError(400, "Attribute 'tags' not allowed in POST")
            content = {
                key: value for key, value in content.items() if key not in OWNER_KEYS or value != call.project.id
            }
        return call.parse(self.kind, content, self.create_body)

    def _own(self, call: Call, action: str) -> Json:
        row = call.target(self.kind)
        if row["project_id"] != call.project.id:
            raise rows.forbidden(f"{action}_{self.kind}")
        return row

    def _update(self, call: Call) -> Reply:
        row, content = self._own(call, "update"), call.member(self.kind)
        writable = _attributes(self.update_body or Body)
        for key in content if isinstance(content, dict) else ():
            if key in row and key not in writable:
                raise ApiError(400, f"Cannot update read-only attribute {key}")
        body = call.body(self.kind, self.update_body or Body)
        if self.update:
            self.update(call.project, row, body)
        row.update(updated_at=now(), revision_number=row["revision_number"] + 1)
        return self._get(call)

    def _remove(self, project: Project, row: Json) -> None:
        if self.release:
            self.release(project, row)
        project.region.remove(self.kind, row)

    def _delete(self, call: Call) -> Reply:
        self._remove(call.project, self._own(call, "delete"))
        return Reply(204)

    def _replace_tags(self, call: Call) -> Reply:
        row = self._own(call, "update")
        row["tags"] = sorted(set(call.parse("tags", call.content, Tags).tags))
        return Reply(200, {"tags": row["tags"]})

    def _add_tag(self, call: Call) -> Reply:
        row = self._own(call, "update")
        row["tags"] = call.parse("tags", {"tags": sorted({*row["tags"], call.path["tag"]})}, Tags).tags
        return Reply(201)

    def _remove_tags(self, call: Call) -> Reply:
        row, tag = self._own(call, "update"), call.path.get("tag")
        if tag and tag not in row["tags"]:
            raise ApiError(404, f"Tag {tag} could not be found.", "TagNotFound")
        row["tags"] = [other for other in row["tags"] if tag and other != tag]
        return Reply(204)


def _attributes(shape: type[Body]) -> set[str]:
    return {field.alias or name for name, field in shape.model_fields.items()}


COLLECTIONS = [
    Collection(
        "network",
        networks.Network,
        networks.create_network,
        networks.NetworkUpdate,
        networks.update_network,
        networks.delete_network,
        networks.show_network,
        more_filters=("is_default",),
    ),
    Collection(
        "subnet",
        networks.Subnet,
        networks.create_subnet,
        networks.SubnetUpdate,
        networks.update_subnet,
        networks.delete_subnet,
    ),
    Collection("port", ports.Port, ports.create, ports.PortUpdate, ports.update, ports.delete),
    Collection(
        "router",
        routers.Router,
        routers.create_router,
        routers.RouterUpdate,
        routers.update_router,
        routers.delete_router,
    ),
    Collection(
        "floatingip",
        routers.FloatingIp,
        routers.create_floating_ip,
        routers.FloatingIpUpdate,
        routers.update_floating_ip,
        show=routers.show_floating_ip,
        more_filters=("router_id",),
    ),
    Collection(
        "security_group",
        security_groups.Group,
        security_groups.create_group,
        security_groups.Group,
        security_groups.update_group,
        security_groups.delete_group,
        security_groups.show_group,
        more_filters=("shared",),
    ),
    Collection("security_group_rule", security_groups.Rule, security_groups.create_rule),
]


def _quotas(call: Call) -> Reply:
    project = call.project
    if call.path["id"] != project.id:
        raise ApiError(403, "Only admin is authorized to access quotas for another tenant", "AdminRequired")
    limits = {each.kind: project.region.quota(each.kind) for each in COLLECTIONS}
    details = {
        kind: {"limit": limit, "used": len(project.owned(kind)), "reserved": 0} for kind, limit in limits.items()
    }
    return Reply(200, {"quota": details if "details" in call.path else limits})


def _extensions(_: Call) -> Reply:
    return Reply(200, {"extensions": [{"alias": alias, "name": alias, "links": []} for alias in EXTENSIONS]})


ROUTES: list[Route] = [
    *(route for collection in COLLECTIONS for route in collection.routes()),
    ("PUT", "/routers/{id}/add_router_interface", routers.add_interface),
    ("PUT", "/routers/{id}/remove_router_interface", routers.remove_interface),
    ("GET", "/quotas/{id}", _quotas),
    ("GET", r"/quotas/{id}/{details:details(\.json)?}", _quotas),
    ("GET", "/extensions", _extensions),
]
