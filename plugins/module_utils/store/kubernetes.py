"""State in a Kubernetes namespace.

One Secret holds all of a cluster's state, so each write is atomic. Cluster API's Secrets are copies: they are written
after it, never read back, and mended whenever a run takes the lock.
"""

import base64
import threading
from collections.abc import Mapping
from contextlib import suppress

from ..model import pki
from ..model.clock import Clock
from ..model.errors import Refusal, SlipwayError
from ..model.protocols import TOKEN_CACHE
from ..model.record import Holder, Lock, Record
from ..model.run import Run
from ..workload.api import Json, KubernetesApi
from ..workload.kubeconfig import encoded
from .copies import SECRET_TYPE, SUFFIXES, Copies, copies_of
from .format import CLIENT_FILES, SEALED, STATE, parse, unreadable
from .lease import Lease
from .namespace import SECRETS, Conflict, Namespace

_STATE_SUFFIX = "slipway"
_ATTEMPTS = 3


class KubernetesStore:
    def __init__(self, namespace: Namespace, cluster: str, holder: Holder, clock: Clock) -> None:
        self._namespace = namespace
        self._cluster = cluster
        self._clock = clock
        self._name = f"{cluster}-{_STATE_SUFFIX}"
        self._labels = {"cluster.x-k8s.io/cluster-name": cluster, "app.kubernetes.io/managed-by": "slipway"}
        self._lease = Lease(namespace, {"name": self._name, "labels": self._labels}, holder, clock)
        self._secret: Json | None = None
        """As it was last read or written, which is what the next write expects to find."""
        self._was_read = False
        # Cloud calls that are made together each renew the lock.
        self._threads = threading.RLock()

    def location(self, name: str = "") -> str:
        secret = f"{self._cluster}-{name}" if name in CLIENT_FILES else self._name
        return self._namespace.server + self._namespace.path(SECRETS, secret)

    def load(self) -> Record | None:
        self._read()
        return self._record(self._files())

    def save(self, record: Record) -> None:
        self.write_file(STATE, record.model_dump_json())

    def delete(self) -> None:
        with self._threads:
            self.renew()
            # The copies go first: once the state has gone, no run would come back for them.
            self._publish({}, None)
            self._commit({name: text for name, text in self._files().items() if name == TOKEN_CACHE})

    def read_file(self, name: str) -> str | None:
        return self._files().get(name)

    def write_file(self, name: str, content: str) -> None:
        with self._threads:
            self._change(self._files() | {name: content})

    def remove_file(self, name: str) -> None:
        with self._threads:
            if name in (files := self._files()):
                del files[name]
                self._change(files)

    def acquire(self) -> tuple[Lock, bool]:
        lock, continues = self._lease.acquire()
        if not continues:
            # Whatever is wrong with the state, loading it says so.
            with suppress(Refusal):
                self._read()
                self.remove_file(TOKEN_CACHE)
                if STATE in (files := self._files()):
                    self._publish(self._copies(files), None)
        return lock, continues

    def renew(self) -> None:
        with self._threads:
            self._lease.renew()

    def release(self) -> None:
        # A failure here would hide the run's own outcome. The lock expires, and its next holder drops the token.
        with suppress(Refusal):
            self.remove_file(TOKEN_CACHE)
        with suppress(Refusal):
            self._lease.release()

    def is_inside(self, record: Record) -> bool:
        if record.founded_at is None or record.keys is None or self._secret is None:
            return False
        api = KubernetesApi(Run(record, self, self._clock, self._clock.now(), read_only=True, say=print))
        try:
            there = api.get(self._namespace.path(SECRETS, self._name))
        except SlipwayError:
            # A pod reaches its own cluster without the endpoint, but trusts the same authority.
            authority = pki.certificate_of(record.keys.authorities["server_ca"].certificate)
            return self._namespace.credentials.trusts(authority)
        return there is not None and there["metadata"]["uid"] == self._secret["metadata"]["uid"]

    def _read(self) -> None:
        secret = self._namespace.get(SECRETS, self._name)
        if secret and STATE not in _data(secret) and not self._is_ours(secret):
            message = f"{self.location()} is not Slipway's, and is left alone; use another namespace or slipway_name"
            raise Refusal("StateMisconfigured", message)
        self._secret, self._was_read = secret, True

    def _is_ours(self, secret: Json) -> bool:
        return bool(self._labels.items() <= secret["metadata"].get("labels", {}).items())

    def _files(self) -> dict[str, str]:
        if not self._was_read:
            self._read()
        try:
            return {name: base64.b64decode(text).decode() for name, text in _data(self._secret).items()}
        except ValueError:
            raise unreadable(self.location(), "it is not text") from None

    def _record(self, files: Mapping[str, str]) -> Record | None:
        return parse(files[STATE], self._cluster, self.location()) if STATE in files else None

    def _copies(self, files: Mapping[str, str]) -> Copies:
        if files.get(STATE, "").startswith(SEALED):
            # They would give away what the passphrase protects.
            return {}
        record = self._record(files)
        return copies_of(record.keys if record else None, files)

    def _change(self, files: Mapping[str, str]) -> None:
        self.renew()
        before, after = self._copies(self._files()), self._copies(files)
        self._commit(files)
        self._publish(after, before)

    def _commit(self, files: Mapping[str, str]) -> None:
        wanted, expected = self._manifest(self._name, "Opaque", files), _data(self._secret)
        for _ in range(_ATTEMPTS):
            with suppress(Conflict):
                self._secret = self._replace(self._secret, wanted)
                return
            found = self._namespace.get(SECRETS, self._name)
            # Someone's new label is no conflict, and nor is our own write whose reply was lost.
            if _data(found) not in (expected, wanted["data"]):
                break
            self._secret = found
        message = f"someone else changed {self.location()} during this run, which stops and keeps that; run it again"
        raise Refusal("StateChanged", message)

    def _publish(self, copies: Copies, known: Copies | None) -> None:
        """Looks only at those that differ from `known`, if there is that. A Secret that is not ours is left alone."""
        for suffix in SUFFIXES:
            if known is not None and known.get(suffix) == copies.get(suffix):
                continue
            name = f"{self._cluster}-{suffix}"
            current = self._namespace.get(SECRETS, name)
            if current is None or self._is_ours(current):
                with suppress(Conflict):
                    self._replace(current, self._manifest(name, SECRET_TYPE, copies.get(suffix, {})))

    def _replace(self, current: Json | None, wanted: Json) -> Json | None:
        """A Secret with nothing in it is removed."""
        if wanted["data"]:
            return current if _data(current) == wanted["data"] else self._namespace.put(SECRETS, wanted, current)
        if current:
            self._namespace.remove(SECRETS, current)
        return None

    def _manifest(self, name: str, kind: str, files: Mapping[str, str]) -> Json:
        data = {key: encoded(text) for key, text in files.items()}
        return {"metadata": {"name": name, "labels": self._labels}, "type": kind, "data": data}


def _data(secret: Json | None) -> dict[str, str]:
    return (secret or {}).get("data") or {}
