"""What all of Neutron's resources have in common."""

from typing import Annotated

from pydantic import Field

from sandbox.faults import LimitedResource
from sandbox.openstack.calls import Body
from sandbox.openstack.errors import ApiError, Json
from sandbox.openstack.region import Project, now

Text = Annotated[str, Field(max_length=255)]


class Described(Body):
    description: Text = ""


class Named(Described):
    name: Text = ""


def add(project: Project, kind: LimitedResource, fields: Json) -> Json:
    require_room(project, kind, 1)
    standard = {"tenant_id": project.id, "tags": [], "created_at": now(), "updated_at": now(), "revision_number": 1}
    return project.add(kind, {**fields, **standard})


def require_room(project: Project, kind: LimitedResource, count: int) -> None:
    if project.region.exceeds(kind, len(project.owned(kind)) + count):
        raise ApiError(409, f"Quota exceeded for resources: ['{kind}'].", "OverQuota")


def invalid(reason: str) -> ApiError:
    return ApiError(400, f"Invalid input for operation: {reason}.", "InvalidInput")


def forbidden(rule: str) -> ApiError:
    return ApiError(403, f"(rule:{rule}) is disallowed by policy", "PolicyNotAuthorized")
