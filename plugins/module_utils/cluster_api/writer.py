"""Changing live objects. A change of metadata holds only if the object is still as it was read."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from ..model.clock import timestamp
from ..store.copies import SECRET_TYPE, copies_of
from ..workload.api import ApiRejected, Json
from ..workload.kubeconfig import encoded
from .api import ObjectApi, collection, path_of
from .objects import CLUSTER_LABEL, key_of, marks_of
from .standing import finalizers_of

_OURS = {"app.kubernetes.io/managed-by": "slipway"}
_LONGEST_EVENT = 1024


class Outdated(Exception):
    """What was read is no longer so. The watch will bring the news."""


def reference_to(each: Json) -> Json:
    return {
        "apiVersion": each["apiVersion"],
        "kind": each["kind"],
        "name": key_of(each)[2],
        "uid": each["metadata"]["uid"],
    }


def owners_of(each: Json) -> list[Json]:
    return list(each["metadata"].get("ownerReferences") or [])


class Writer:
    def __init__(self, api: ObjectApi) -> None:
        self._api = api

    def send(self, method: str, path: str, body: Json | None = None) -> Json:
        try:
            return self._api.write(method, path, body, "merge-patch+json" if method == "PATCH" else "json")
        except ApiRejected as error:
            if error.status in (404, 409):
                raise Outdated from None
            raise

    def amend(self, each: Json, spec: Json | None = None, **metadata: object) -> Json:
        """Returns the object as it then is."""
        changed = {
            key: value for key, value in metadata.items() if (value or None) != (each["metadata"].get(key) or None)
        }
        if not changed and not spec:
            return each
        body = {"metadata": changed | {"resourceVersion": each["metadata"]["resourceVersion"]}}
        return each | self.send("PATCH", path_of(each), body | ({"spec": spec} if spec else {}))

    def release(self, each: Json, finalizer: str) -> None:
        self.amend(each, finalizers=[one for one in finalizers_of(each) if one != finalizer])

    def create(self, each: Json) -> Json:
        return self.send("POST", collection(each["apiVersion"], each["kind"], key_of(each)[0]), each)

    def delete(self, each: Json) -> None:
        with suppress(Outdated):
            self.send("DELETE", path_of(each), {"preconditions": {"uid": each["metadata"]["uid"]}})

    def set_status(self, each: Json, status: Json) -> None:
        if status != each.get("status"):
            self.send("PUT", f"{path_of(each)}/status", each | {"status": status})

    def event(self, about: Json, reason: str, message: str, now: float, *, warning: bool = False) -> None:
        namespace, _, name = key_of(about)
        event = {
            "metadata": {"generateName": f"{name}."},
            "involvedObject": reference_to(about) | {"namespace": namespace},
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message[:_LONGEST_EVENT],
            "source": {"component": "slipway"},
            "count": 1,
            **dict.fromkeys(("firstTimestamp", "lastTimestamp"), timestamp(now)),
        }
        # A namespace that is being deleted takes none, and that must not hold up the deletion.
        with suppress(ApiRejected):
            self._api.write("POST", collection("v1", "Event", namespace), event)

    def publish(self, cluster: Json, files: Mapping[str, str], names: Iterable[str]) -> None:
        """`<cluster>-kubeconfig` and its like. Each goes when its file does; one that is not ours is left alone."""
        namespace, _, name = key_of(cluster)
        copies, labels = copies_of(None, files), _OURS | {CLUSTER_LABEL: name}
        for suffix in names:
            metadata = {"name": f"{name}-{suffix}", "namespace": namespace}
            data = {key: encoded(text) for key, text in copies.get(suffix, {}).items()}
            wanted: Json = {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": metadata,
                "type": SECRET_TYPE,
                "data": data,
            }
            found = self._api.get(path_of(wanted))
            if found is None and data:
                self.create(
                    wanted | {"metadata": metadata | {"labels": labels, "ownerReferences": [reference_to(cluster)]}}
                )
            elif found and labels.items() <= marks_of(found, "labels").items() and found.get("data") != data:
                if data:
                    self.send("PUT", path_of(found), found | {"data": data})
                else:
                    self.delete(found)
