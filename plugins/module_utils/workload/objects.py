"""Keeping Kubernetes objects applied, with no write while neither they nor their manifests change."""

import hashlib
import json
from collections.abc import Sequence
from urllib.parse import quote

from ..model.changes import Change
from ..model.errors import Rejected, Unknown
from ..model.protocols import Manifest
from ..model.run import Run
from .api import Json, KubernetesApi

# Other objects live in these, or are instances of them.
_FIRST_KINDS = ("Namespace", "CustomResourceDefinition")
_DISCOVERY_WAIT = 10


class Applier:
    def __init__(self, api: KubernetesApi, run: Run) -> None:
        self._api = api
        self._run = run
        self._kinds: dict[str, dict[str, Json]] = {}

    def apply(self, manifests: Sequence[Manifest]) -> None:
        for manifest in sorted(manifests, key=lambda each: each["kind"] not in _FIRST_KINDS):
            self._apply(manifest)

    def _apply(self, manifest: Manifest) -> None:
        path, record = self._path(manifest), self._run.record
        live = self._api.get(path) if path else None
        if path and live and record.addons.get(path) == _fingerprint(record.uid, manifest, live):
            return
        if path and not self._run.read_only:
            applied = self._send(path, manifest)
            record.addons[path] = _fingerprint(record.uid, manifest, applied)
            if live and _essence(applied, manifest) == _essence(live, manifest):
                return
        self._run.report(change_for(manifest, exists=live is not None))

    def _send(self, path: str, manifest: Manifest) -> Json:
        try:
            return self._api.write("PATCH", path, manifest, "apply-patch+yaml", fieldManager="slipway", force="true")
        except (Rejected, Unknown) as error:
            if manifest["kind"] != "Secret":
                raise
            # The API's explanation can quote the values.
            raise type(error)(
                error.reason, f"Kubernetes did not take {path}; check that its values are strings"
            ) from None

    def _path(self, manifest: Manifest) -> str | None:
        """None in a plan, for a kind that an earlier object is yet to define."""
        version, kind, metadata = manifest["apiVersion"], manifest["kind"], manifest["metadata"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        resource = self._resource(root, kind)
        if resource is None and self._run.read_only:
            return None
        if resource is None:
            raise Rejected("UnknownKind", f"the cluster serves no {kind} in {version}, as {metadata['name']} needs")
        scope = (
            f"/namespaces/{quote(str(metadata.get('namespace', 'default')), safe='')}" if resource["namespaced"] else ""
        )
        return f"{root}{scope}/{resource['name']}/{quote(metadata['name'], safe=':')}"

    def _resource(self, root: str, kind: str) -> Json | None:
        for attempt in range(1 if self._run.read_only else _DISCOVERY_WAIT):
            if kind in self._kinds.get(root, {}):
                break
            self._run.sleep(min(attempt, 1))
            resources = (self._api.get(root) or {}).get("resources", [])
            self._kinds[root] = {each["kind"]: each for each in resources if "/" not in each["name"]}
        return self._kinds[root].get(kind)


def change_for(manifest: Manifest, *, exists: bool) -> Change:
    metadata = manifest["metadata"]
    name = "/".join(str(metadata[key]) for key in ("namespace", "name") if key in metadata)
    return Change("change" if exists else "create", manifest["kind"], name)


def _essence(live: Json, manifest: Manifest) -> Json:
    """The live object without what its controllers keep changing."""
    marks = {
        group: {key: live["metadata"].get(group, {}).get(key) for key in manifest["metadata"].get(group) or {}}
        for group in ("labels", "annotations")
    }
    return {**live, "status": None, "metadata": marks}


def _fingerprint(salt: str, manifest: Manifest, live: Json) -> str:
    return hashlib.sha256(json.dumps([salt, manifest, _essence(live, manifest)], sort_keys=True).encode()).hexdigest()
