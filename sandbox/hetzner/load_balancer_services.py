"""The shape of a load balancer's services, with the defaults that the API fills in."""

import json
from typing import Annotated, Literal

from pydantic import Field

from sandbox.hetzner.calls import Body, parse
from sandbox.hetzner.errors import Json, invalid

Port = Annotated[int, Field(ge=1, le=65535)]


class HttpCheck(Body):
    domain: str | None = Field(default=None, max_length=128)
    path: str = Field(default="/", min_length=1, max_length=256)
    response: str = Field(default="", max_length=256)
    status_codes: list[str] = Field(default=["2??", "3??"], max_length=20)
    tls: bool = False


class HealthCheck(Body):
    protocol: Literal["tcp", "http"]
    port: Port
    interval: int = Field(ge=3, le=60)
    timeout: int = Field(ge=1, le=60)
    retries: int = Field(ge=1, le=5)
    http: HttpCheck = HttpCheck()


class Http(Body):
    cookie_name: str = Field(default="HCLBSTICKY", min_length=1, max_length=100)
    cookie_lifetime: int = Field(default=300, ge=30, le=86400)
    timeout_idle: int = Field(default=50, ge=30, le=300)
    sticky_sessions: bool = False


class ListenPort(Body):
    listen_port: Port


class Service(ListenPort):
    protocol: Literal["tcp", "http", "https"]
    destination_port: Port
    proxyprotocol: bool = False
    health_check: HealthCheck | None = None
    http: Http = Http()

    def completed(self) -> Json:
        if self.protocol == "https":
            raise invalid("http.certificates", "https needs a certificate, and the project has none")
        check = self.health_check or HealthCheck(
            protocol="tcp", port=self.destination_port, interval=15, timeout=10, retries=3
        )
        service = self.model_dump(exclude={"http"} if self.protocol == "tcp" else None)
        return service | {"health_check": check.model_dump(exclude={"http"} if check.protocol == "tcp" else None)}


def updated(service: Json, changes: Json) -> Json:
    return parse(Service, json.dumps(_merged(service, changes))).completed()


def _merged(current: Json, changes: Json) -> Json:
    return current | {
        key: _merged(current[key], value) if isinstance(value, dict) and isinstance(current.get(key), dict) else value
        for key, value in changes.items()
    }
