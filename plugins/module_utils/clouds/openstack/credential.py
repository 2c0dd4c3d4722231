"""The application credential that the cloud controller holds. The operator's password never enters a cluster."""

from functools import partial
from typing import cast

from keystoneauth1.access import AccessInfoV3

from ...model.changes import KNOWN_AFTER_APPLY, Change, Plan
from ...model.errors import Refusal
from ..ledger import Json
from .api import Kind, OpenStackRejected
from .login import Login
from .project import Project

Credential = tuple[str, str]
"""ID and secret."""

_TITLE = "application credential"
_NOTE = "credential_owner"


def for_cluster(project: Project, installed: Credential | None) -> Credential:
    """A declared one is kept current. Otherwise one that works stays, and else a new one is made."""
    if declared := project.options.cluster_credential:
        if installed != (declared.id, declared.secret):
            check_declared(project)
        return declared.id, declared.secret
    if installed and _works(project, installed):
        return installed
    if own := _operators_if_restricted(project):
        project.run.warn(
            "your application credential may not make others, so the cluster holds a copy of it; "
            "set slipway_openstack.cluster_credential to give it one of its own"
        )
        return own
    try:
        made = (KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY) if project.run.read_only else _create(project)
    except OpenStackRejected as error:
        message = f"no credential could be made for the cluster ({error}); set slipway_openstack.cluster_credential"
        raise Refusal("ClusterCredentialMissing", message) from None
    project.run.report(Change("create", _TITLE, _name(project)))
    return made


def check_declared(project: Project) -> None:
    declared = project.options.cluster_credential
    if declared and not _works(project, (declared.id, declared.secret)):
        message = "Keystone does not accept slipway_openstack.cluster_credential for this project"
        raise Refusal("OpenStackCredentialsInvalid", message)


def plan_removal(project: Project) -> Plan:
    steps = [(Change("remove", _TITLE, each["name"]), partial(_revoke, project, each)) for each in _ours(project)]
    owner = project.notes.get(_NOTE)
    if owner not in (None, project.api.login.access.user_id):
        project.run.warn(f"the {_TITLE} {_name(project)} belongs to the user {owner}, who alone can delete it")
    return Plan([*steps])


def auth_url(project: Project) -> str:
    """From the catalogue, as the operator's own may be one that only the operator can reach."""
    login = project.api.login
    return str(login.region.get_endpoint_from_catalog("identity") or login.region.get_auth_args()["auth_url"])


def _name(project: Project) -> str:
    return f"slipway-{project.cluster.name}-{project.run.record.uid}"


def _kind(project: Project) -> Kind:
    return Kind(_TITLE, "identity", f"/users/{project.api.login.access.user_id}/application_credentials")


def _operators_if_restricted(project: Project) -> Credential | None:
    login = project.api.login
    access, secret = cast(AccessInfoV3, login.access), login.region.get_auth_args().get("application_credential_secret")
    if secret and access.application_credential_id and access.application_credential["restricted"]:
        return access.application_credential_id, secret
    return None


def _ours(project: Project) -> list[Json]:
    try:
        listed = project.api.listing(_kind(project), name=_name(project))
    except OpenStackRejected as error:
        # Then this user has never been able to make one, either.
        if error.status not in (403, 404):
            raise
        return []
    return [each for each in listed if each["name"] == _name(project)]


def _create(project: Project) -> Credential:
    """Keystone refuses a repeated name, and shows a secret only once: one whose secret is lost is made anew."""
    for lost in _ours(project):
        project.api.delete(_kind(project), lost["id"])
    made = project.api.post(_kind(project), {"name": _name(project), "description": project.mark})
    project.notes[_NOTE] = project.api.login.access.user_id
    return made["id"], made["secret"]


def _revoke(project: Project, credential: Json) -> None:
    try:
        project.api.delete(_kind(project), credential["id"])
    except OpenStackRejected as error:
        if error.status != 403:
            raise
        project.run.warn(f"your credentials may not delete the {_TITLE} {credential['name']}; delete it yourself")


def _works(project: Project, credential: Credential) -> bool:
    operator = project.api.login
    auth = {
        "auth_url": operator.region.get_auth_args()["auth_url"],
        "application_credential_id": credential[0],
        "application_credential_secret": credential[1],
    }
    settings = {"auth_type": "v3applicationcredential", "auth": auth, "cacert": operator.ca_file}
    settings |= {key: operator.region.config.get(key) for key in ("cert", "key")}
    try:
        return Login(project.run, settings, ambient=False).access.project_id == project.id
    except Refusal:
        return False
