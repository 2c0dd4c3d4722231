"""The Kubernetes API that holds Cluster API's objects."""

from functools import cached_property
from urllib.parse import urlsplit

import urllib3

from ..model.errors import Refusal
from ..store.credentials import load_credentials
from ..workload.api import Json, JsonApi, connections
from .kinds import KINDS, Kind

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# The state may be in the same namespace, and changes all the time.
NOT_STATE = "app.kubernetes.io/managed-by!=slipway"


class ObjectApi(JsonApi):
    def __init__(self, kubeconfig: str | None) -> None:
        try:
            self._credentials = load_credentials(kubeconfig)
        except Refusal as error:
            message = str(error) if kubeconfig else "outside a pod, name a kubeconfig for Cluster API's objects"
            raise Refusal("ObjectsUnreachable", message) from None

    @property
    def _server(self) -> str:
        return self._credentials.settings.host

    @cached_property
    def _pool(self) -> urllib3.PoolManager:
        credentials = self._credentials
        return connections(urlsplit(self._server).hostname or "", credentials.tls, credentials.settings.tls_server_name)

    @property
    def _headers(self) -> dict[str, str]:
        return self._credentials.headers

    def stored_version(self, kind: Kind) -> str | None:
        """The `apiVersion` to use, if the kind is installed. Without a conversion webhook, any other loses fields."""
        if not kind.group:
            return "v1"
        definition = self.get(f"{DEFINITIONS}/{kind.plural}.{kind.group}")
        versions = definition["spec"]["versions"] if definition else []
        return next((f"{kind.group}/{each['name']}" for each in versions if each["storage"]), None)

    def everything(self, namespace: str) -> list[Json]:
        return [
            {"apiVersion": version, "kind": kind.name, **each}
            for kind in KINDS.values()
            if (version := self.stored_version(kind))
            for each in self.items(collection(version, kind.name, namespace), **selection(kind))
        ]


def selection(kind: Kind) -> dict[str, str]:
    return {"labelSelector": NOT_STATE} if kind.name == "Secret" else {}


def collection(api_version: str, kind: str, namespace: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{api_version}/namespaces/{namespace}/{kind.lower()}s"


def path_of(each: Json) -> str:
    metadata = each["metadata"]
    return f"{collection(each['apiVersion'], each['kind'], metadata['namespace'])}/{metadata['name']}"
