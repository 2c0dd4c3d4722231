"""A load balancer as its owner describes it."""

from collections.abc import Hashable, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sandbox.stackit.bodies import Address, Body, Cidr, Labels

DnsLabel = Annotated[str, Field(pattern=r"^[0-9a-z]([0-9a-z-]{0,61}[0-9a-z])?$")]
Duration = Annotated[str, Field(pattern=r"^(0|[1-9][0-9]{0,11})(\.[0-9]{1,9})?s$")]
Port = Annotated[int, Field(ge=1, le=65535)]
Threshold = Annotated[int, Field(ge=1, le=1_000_000)]
ReadOnly = Annotated[Any, Field(exclude=True)]
MAX_IDLE_SECONDS = 3600


def seconds(duration: str) -> float:
    return float(duration.removesuffix("s"))


def _require_unique(what: str, values: Sequence[Hashable]) -> None:
    if len(set(values)) < len(values):
        raise ValueError(f"{what} must be unique")


class Idling(Body):
    idle_timeout: Duration = "300s"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if seconds(self.idle_timeout) > MAX_IDLE_SECONDS:
            raise ValueError(f"idleTimeout is at most {MAX_IDLE_SECONDS}s")
        return self


class Listener(Body):
    display_name: str | None = None
    port: Port
    protocol: Literal["PROTOCOL_TCP", "PROTOCOL_UDP", "PROTOCOL_TCP_PROXY", "PROTOCOL_TLS_PASSTHROUGH"]
    target_pool: str
    tcp: Idling | None = None
    udp: Idling | None = None

    @property
    def transport(self) -> str:
        return "udp" if self.protocol == "PROTOCOL_UDP" else "tcp"


class Target(Body):
    display_name: str = Field(pattern=r"^[0-9a-zA-Z]([0-9a-zA-Z-]{0,61}[0-9a-zA-Z])?$")
    ip: Address


class Tls(Body):
    enabled: bool = False
    skip_certificate_validation: bool = False
    custom_ca: str | None = None


class HttpProbe(Body):
    path: str = "/"
    ok_statuses: list[Annotated[str, Field(pattern=r"^2\d\d$")]] = Field(default=["200"])
    tls: Tls | None = None


class Probe(Body):
    alt_port: Port | None = None
    interval: Duration = "3s"
    interval_jitter: Duration | None = None
    timeout: Duration = "3s"
    healthy_threshold: Threshold = 1
    unhealthy_threshold: Threshold = 2
    http_health_checks: HttpProbe | None = None


class Persistence(Body):
    use_source_ip_address: bool = False


class Pool(Body):
    name: DnsLabel
    target_port: Port
    targets: list[Target] = Field(min_length=1, max_length=250)
    active_health_check: Probe | None = None
    session_persistence: Persistence | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_unique("target addresses", [target.ip for target in self.targets])
        return self

    @property
    def probe_port(self) -> int:
        return (self.active_health_check and self.active_health_check.alt_port) or self.target_port


class NetworkUse(Body):
    network_id: str = Field(pattern=r"^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$")
    role: Literal["ROLE_LISTENERS_AND_TARGETS"]


class AccessControl(Body):
    allowed_source_ranges: list[Cidr] = Field(default=[])


class Options(Body):
    ephemeral_address: bool = False
    private_network_only: bool = False
    access_control: AccessControl | None = None


class Balancer(Body):
    name: DnsLabel
    labels: Labels = Field(default={}, max_length=64)
    plan_id: Literal["p10", "p50", "p250", "p750"] = "p10"
    networks: list[NetworkUse] = Field(min_length=1, max_length=1)
    listeners: list[Listener] = Field(min_length=1, max_length=20)
    target_pools: list[Pool] = Field(min_length=1, max_length=20)
    options: Options = Options()
    external_address: Address | None = None
    disable_target_security_group_assignment: bool = False
    version: str = ""

    errors: ReadOnly = None
    load_balancer_security_group: ReadOnly = None
    private_address: ReadOnly = None
    region: ReadOnly = None
    status: ReadOnly = None
    target_security_group: ReadOnly = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        pools = [pool.name for pool in self.target_pools]
        _require_unique("target pool names", pools)
        _require_unique("listener ports", [(listener.transport, listener.port) for listener in self.listeners])
        if any(listener.target_pool not in pools for listener in self.listeners):
            raise ValueError("a listener names an unknown target pool")
        if sum([bool(self.external_address), self.options.ephemeral_address, self.options.private_network_only]) != 1:
            raise ValueError("set one of externalAddress, options.ephemeralAddress and options.privateNetworkOnly")
        return self

    def pool_of(self, listener: Listener) -> Pool:
        return next(pool for pool in self.target_pools if pool.name == listener.target_pool)
