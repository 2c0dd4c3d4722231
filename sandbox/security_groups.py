"""What the rules of security groups let through. STACKIT's work as Neutron's do."""

from collections.abc import Collection, Iterable, Iterator
from ipaddress import ip_address, ip_network
from socket import IPPROTO_TCP, IPPROTO_UDP
from typing import NamedTuple

from sandbox.fabric import Transport

_PROTOCOLS = {"tcp": IPPROTO_TCP, "udp": IPPROTO_UDP}


class Packet(NamedTuple):
    port: int
    transport: Transport = "tcp"


class Permit(NamedTuple):
    """One rule. What it leaves out, it does not restrict."""

    direction: str
    ethertype: str
    protocol: int | None
    span: tuple[int, int] | None
    ip_range: str | None
    remote_group: str | None

    @property
    def ports(self) -> range:
        first, last = self.span or (1, 65535)
        return range(first, last + 1)

    @property
    def cidr(self) -> str:
        return self.ip_range or "0.0.0.0/0"


def applicable(permits: Iterable[Permit], direction: str, transport: Transport) -> Iterator[Permit]:
    for each in permits:
        if (each.direction, each.ethertype) == (direction, "IPv4") and each.protocol in (None, _PROTOCOLS[transport]):
            yield each


def allows(permits: Iterable[Permit], direction: str, peer: str, peer_groups: Collection[str], packet: Packet) -> bool:
    return any(
        packet.port in each.ports and each.remote_group in (None, *peer_groups) and within(peer, [each.cidr])
        for each in applicable(permits, direction, packet.transport)
    )


def within(address: str, ranges: Iterable[str]) -> bool:
    try:
        return any(ip_address(address) in ip_network(each) for each in ranges)
    except ValueError:  # A host name: the sandbox has no DNS.
        return False
