"""What Octavia accepts. Each kind's create body extends its update body."""

from ipaddress import IPv4Address, IPv4Network
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, IPvAnyAddress

from sandbox.openstack.calls import Body

Text = Annotated[str, Field(max_length=255)]
Port = Annotated[int, Field(ge=1, le=65535)]
Milliseconds = Annotated[int, Field(ge=0, le=2**31 - 1)]
Retries = Annotated[int, Field(ge=1, le=10)]
Cidr = Annotated[IPv4Network, BeforeValidator(lambda text: IPv4Network(str(text), strict=False))]
Algorithm = Literal["ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"]


class Common(Body):
    name: Text = ""
    admin_state_up: bool = True
    tags: list[Text] = Field(default=[])


class Described(Common):
    description: Text = ""


class MemberUpdate(Common):
    weight: int = Field(default=1, ge=0, le=256)
    backup: bool = False
    monitor_address: IPvAnyAddress | None = None
    monitor_port: Port | None = None


class Member(MemberUpdate):
    address: IPvAnyAddress
    protocol_port: Port
    subnet_id: str | None = None


class Members(Body):
    members: list[Member]


class MonitorUpdate(Common):
    delay: int = Field(default=0, ge=0)
    timeout: int = Field(default=0, ge=0)
    max_retries: Retries = 1
    max_retries_down: Retries = 3
    http_method: str | None = None
    http_version: float | None = None
    url_path: str | None = Field(default=None, pattern="^/")
    expected_codes: str | None = Field(default=None, pattern=r"^(\d{3}(\s*,\s*\d{3})*|\d{3}-\d{3})$")
    domain_name: str | None = None


class Monitor(MonitorUpdate):
    type: Literal["TCP", "HTTP", "HTTPS", "PING", "TLS-HELLO", "UDP-CONNECT"]
    delay: int = Field(ge=0)
    timeout: int = Field(ge=0)
    max_retries: Retries
    pool_id: str | None = None


class PoolUpdate(Described):
    lb_algorithm: Algorithm = "ROUND_ROBIN"
    session_persistence: dict[str, str | None] | None = None


class Pool(PoolUpdate):
    protocol: Literal["TCP", "HTTP", "HTTPS", "PROXY", "PROXYV2", "UDP"]
    lb_algorithm: Algorithm
    loadbalancer_id: str | None = None
    listener_id: str | None = Field(default=None, exclude=True)
    members: list[Member] = Field(default=[], exclude=True)
    healthmonitor: Monitor | None = Field(default=None, exclude=True)


class PoolName(Body):
    name: str


class ListenerUpdate(Described):
    connection_limit: int = Field(default=-1, ge=-1)
    default_pool_id: str | None = None
    allowed_cidrs: list[Cidr] | None = None
    insert_headers: dict[str, str] = Field(default={})
    timeout_client_data: Milliseconds = 50000
    timeout_member_connect: Milliseconds = 5000
    timeout_member_data: Milliseconds = 50000
    timeout_tcp_inspect: Milliseconds = 0


class Listener(ListenerUpdate):
    protocol: Literal["TCP", "HTTP", "HTTPS", "UDP"]
    protocol_port: Port
    loadbalancer_id: str | None = None
    default_pool: Pool | PoolName | None = Field(default=None, exclude=True)


class LoadBalancer(Described):
    vip_subnet_id: str | None = None
    vip_network_id: str | None = None
    vip_port_id: str | None = None
    vip_address: IPv4Address | None = None
    provider: str = "amphora"
    flavor_id: str | None = None
    availability_zone: str | None = None
    project_id: str | None = None
    listeners: list[Listener] = Field(default=[], exclude=True)
    pools: list[Pool] = Field(default=[], exclude=True)
