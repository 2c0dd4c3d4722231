"""The module that installs the cloud controller manager and the user's manifests."""

import base64
import hashlib
import json

from ..clouds.controller import NAMESPACE
from ..lifecycle.admission import oldest_control_plane_version
from ..lifecycle.executor import wait_for
from ..model.definition import Definition, SecretCopy
from ..model.errors import Rejected, SlipwayError, Unknown
from ..model.options.base import merged
from ..model.protocols import Manifest
from ..planner.steps import Wait
from ..workload.manifests import load_manifests
from ..workload.objects import Applier, change_for
from ..workload.services import note_services
from .session import Session
from .task import NoOptions, Result, Task

_SECRET_CONDITION = "TargetClusterSecretReady"
_CONDITION = "AddonsReady"
_ATTEMPTS = 3


def _addons(session: Session[Definition], _: NoOptions) -> Result:
    run = session.run
    if not run.read_only:
        session.admit()
    own = load_manifests(session.cluster.addons.manifests, session.call.base_folder)
    waits = []
    if run.record.founded_at is not None:
        # Reported, not raised: the steps that follow may be what brings the API, or a webhook, back.
        if failure := _install_patiently(session, own):
            waits = [wait_for(failure)]
        run.set_condition(_CONDITION, not failure, failure.reason if failure else "", str(failure or ""))
    elif run.read_only:
        secret = session.cloud.controller_secret(None)
        for manifest in (secret, *_controller(session, secret), *own):
            run.report(change_for(manifest, exists=False))
    else:
        waits = [Wait("NotFounded", "the cluster is not founded yet")]
    return {"unfinished": session.leave_unfinished("add-ons", waits)}


def _install_patiently(session: Session[Definition], own: list[Manifest]) -> SlipwayError | None:
    """An API server that has just started, or that is just leaving, fails a call now and then."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            _install(session, own)
        except (Unknown, Rejected) as error:
            if isinstance(error, Rejected) or not attempts_left or session.run.clock.now() > session.run.deadline:
                return error
            session.run.sleep(1)
        else:
            break
    return None


def _install(session: Session[Definition], own: list[Manifest]) -> None:
    run, cloud, applier = session.run, session.cloud, Applier(session.api, session.run)
    live = session.api.get(f"/api/v1/namespaces/{NAMESPACE}/secrets/{cloud.controller_secret_name}")
    current = (
        {key: base64.b64decode(value).decode(errors="replace") for key, value in live.get("data", {}).items()}
        if live
        else None
    )
    secret = cloud.controller_secret(current)
    applier.apply(_with_copy(secret, session.cluster.addons.cloud_secret_copy))
    run.set_condition(_SECRET_CONDITION, True)
    applier.apply(_controller(session, secret))
    if note_services(session.api, run.record):
        run.carry_out(cloud.plan_upkeep((), shrunk=False))
    applier.apply(own)


def _with_copy(secret: Manifest, copy: SecretCopy | None) -> list[Manifest]:
    if copy is None:
        return [secret]
    more = {alias: secret["data"][key] for key, alias in copy.keys.items() if key in secret["data"]}
    duplicate = merged(secret, {"metadata": {"name": copy.name}, "data": more})
    return [duplicate] if copy.name == secret["metadata"]["name"] else [secret, duplicate]


def _controller(session: Session[Definition], secret: Manifest) -> list[Manifest]:
    """For the oldest API server, as no controller may be newer than that. It restarts when its secret changes."""
    parts = session.parts
    image, taints = session.cluster.addons.cloud_controller_image, parts.goal.control_plane.marks.taints
    digest = hashlib.sha256(json.dumps([parts.run.record.uid, secret], sort_keys=True).encode()).hexdigest()
    restart = {"spec": {"template": {"metadata": {"annotations": {"slipway.cluster/secret": digest[:16]}}}}}
    manifests = parts.cloud.controller(oldest_control_plane_version(parts), image, taints)
    return [merged(each, restart) if each["kind"] == "Deployment" else each for each in manifests]


ADDONS = Task(_addons, Definition, condition=_CONDITION)
