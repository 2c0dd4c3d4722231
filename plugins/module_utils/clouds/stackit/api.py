"""STACKIT's two APIs within one project and region: reads are repeated, and no write is sent twice on a guess."""

import builtins
import os
import re
from collections.abc import Mapping
from typing import Any

import requests

from ...model.errors import InvalidDefinition, Refusal, Rejected, SlipwayError, Unknown
from ...model.options.stackit import UUID, Stackit
from ...model.run import Run
from ..patience import repeating
from .account import CREDENTIALS_CONDITION, Tokens, invalid
from .sdk import Client, Service

Json = dict[str, Any]

BALANCERS = "load-balancers"
PUBLIC_ENDPOINTS: dict[Service, str] = {
    "iaas": "https://iaas.api.stackit.cloud",
    "loadbalancer": "https://load-balancer.api.stackit.cloud",
}

# What a project that never had a load balancer answers, with 401 or 403.
_NOT_ENABLED = "service not enabled"
_LONGEST_MESSAGE = 300


class StackitRejected(Rejected):
    def __init__(self, status: int, message: str, *, unused_service: bool = False) -> None:
        super().__init__("RateLimitExceeded" if status == 429 else "CloudRejected", message)
        self.status = status
        self.unused_service = unused_service


def status_of(error: BaseException) -> int | None:
    return error.status if isinstance(error, StackitRejected) else None


class StackitApi:
    """A path that does not start with /v2 lies under the project and region."""

    def __init__(self, options: Stackit, tokens: Tokens, run: Run) -> None:
        self.project_id = _required(options.project_id, "project_id", UUID, "the project's UUID")
        self.region = _required(options.region, "region", r"[a-z]{2}\d\d", "a region like eu01")
        declared = {"iaas": options.iaas_endpoint, "loadbalancer": options.load_balancer_endpoint}
        self.endpoints = {
            service: (declared[service] or os.environ.get(f"STACKIT_{service.upper()}_ENDPOINT") or public).rstrip("/")
            for service, public in PUBLIC_ENDPOINTS.items()
        }
        self._clients = {service: Client(endpoint) for service, endpoint in self.endpoints.items()}
        self._tokens = tokens
        self._run = run

    def get(self, path: str, **query: str) -> Json | None:
        try:
            return _tidied(path, self._read(path, query))
        except StackitRejected as error:
            if error.status != 404 and not error.unused_service:
                raise
            return None

    def list(self, path: str, **query: str) -> builtins.list[Any]:
        if path == BALANCERS:
            return self._balancers()
        items = self._read(path, query).get("items")
        if items is None:
            raise Unknown("StackitUnreachable", f"STACKIT's listing of {path} has no items")
        return [_tidied(path, item) if isinstance(item, dict) else item for item in items]

    def write(self, method: str, path: str, body: Json | None = None, *, also_repeat: int = 429) -> Json:
        def send() -> Json:
            self._run.before_write()
            return self._request(method, path, {}, body)

        return _tidied(path, repeating(self._run, send, 5, lambda error: status_of(error) in (429, also_repeat)))

    def _balancers(self) -> builtins.list[Json]:
        pages: builtins.list[Json] = []
        while not pages or pages[-1].get("nextPageId"):
            following = {"pageId": pages[-1]["nextPageId"]} if pages else {}
            try:
                pages.append(self._read(BALANCERS, {"pageSize": "1000", **following}))
            except StackitRejected as error:
                if pages or not error.unused_service:
                    raise
                break
        return [_tidied(BALANCERS, each) for page in pages for each in page.get("loadBalancers") or []]

    def _read(self, path: str, query: Mapping[str, str]) -> Json:
        def worth_it(error: BaseException) -> bool:
            return isinstance(error, Unknown) or status_of(error) == 429

        return repeating(self._run, lambda: self._request("GET", path, query, None), 5, worth_it)

    def _request(self, method: str, path: str, query: Mapping[str, str], body: Json | None) -> Json:
        client = self._clients["loadbalancer" if path.startswith(BALANCERS) else "iaas"]
        whole = path if path.startswith("/v2") else f"/v2/projects/{self.project_id}/regions/{self.region}/{path}"
        token = self._tokens.current()
        try:
            reply = client.send(method, whole, token, query, body)
            # A refused token means that nothing was done, so even a write can go again.
            if reply.status_code == 401 and _NOT_ENABLED not in reply.text.lower():
                reply = client.send(method, whole, self._tokens.current(refused=token), query, body)
            answer = dict(reply.json()) if reply.content else {}
        except (requests.RequestException, ValueError, TypeError) as error:
            message = f"no usable answer from STACKIT to {method} {path} ({type(error).__name__}); check the network"
            raise Unknown("StackitUnreachable", message) from None
        if not reply.ok:
            raise self._translated(reply.status_code, answer, f"{method} {path}", (body or {}).get("userData"))
        return answer

    def _translated(self, status: int, answer: Json, request: str, user_data: str | None) -> SlipwayError:
        said = str(answer.get("msg") or answer.get("message") or "")
        if user_data:
            # A validator may quote what it was sent.
            said = re.sub(r"[A-Za-z0-9+/=]{40,}", "...", said.replace(user_data, "..."))
        why = f"{said[:_LONGEST_MESSAGE]} (HTTP {status})"
        if status >= 500 or status == 408 or not answer:
            return Unknown("StackitUnreachable", f"STACKIT failed on {request}: {why}")
        unused = _NOT_ENABLED in said.lower()
        if status == 401 and not unused:
            return invalid(f"STACKIT does not accept a new token from the key in {self._tokens.key.source}: {why}")
        if status == 403 and not unused and "quota" not in said.lower():
            advice = f"check the project ID {self.project_id}, and give the service account the editor role there"
            return Refusal("AccessDenied", f"STACKIT forbids {request}: {why}; {advice}", CREDENTIALS_CONDITION)
        return StackitRejected(status, f"STACKIT rejected {request}: {why}", unused_service=unused)


def _tidied(path: str, resource: Json) -> Json:
    """Every resource gets an `id` and `labels`, and no server keeps its user data, which holds the cluster's keys."""
    resource.pop("userData", None)
    identity = {"id": resource.get("name")} if path.startswith(BALANCERS) else {}
    return resource | identity | {"labels": resource.get("labels") or {}}


def _required(declared: str | None, key: str, pattern: str, expectation: str) -> str:
    variable = f"STACKIT_{key.upper()}"
    value = declared or os.environ.get(variable, "").strip().lower()
    if not re.fullmatch(pattern, value):
        raise InvalidDefinition(f"slipway_stackit.{key}, or {variable}, must be {expectation}")
    return value
