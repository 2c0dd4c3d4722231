"""Who may reach the machines, on the clouds that have security groups."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from .base import AnyCase, Cidr, Cidr4, CommaSeparated, Section, Trimmed, Word, matching, option
from .limits import MOST_RULES

Group = Literal["control-plane", "worker", "bastion"]
Groups = Annotated[list[Group], CommaSeparated]


class PortRule(Section):
    """What every cloud's rules have in common."""

    protocol: str
    port: Annotated[Trimmed, matching(r"\d{1,5}(-\d{1,5})?", "a port or a range like 80-85")] | None = option(
        None, "A port, or a range like `80-85`. Required for TCP and UDP."
    )

    @property
    def ports(self) -> range:
        first, _, last = (self.port or "").partition("-")
        return range(int(first), int(last or first) + 1) if first else range(0)

    @model_validator(mode="after")
    def _port_fits_protocol(self) -> Self:
        if (self.protocol in ("tcp", "udp")) != (self.port is not None):
            raise ValueError("tcp and udp rules need a port, and other protocols take none")
        if self.port and not (self.ports and self.ports[0] >= 1 and self.ports[-1] <= 65535):
            raise ValueError(f"port {self.port} must lie in 1-65535, with the lower end first")
        return self


class SecurityRule(PortRule):
    protocol: Annotated[Literal["tcp", "udp", "icmp", "esp", "gre", "ipip", "vrrp", "any"], AnyCase] = option(
        "tcp", "The protocol."
    )
    machines: Groups = option(["control-plane", "worker"], "The machines that the rule is for.", min_length=1)
    direction: Annotated[Literal["in", "out"], AnyCase] = option(
        "in", "Machines with an `out` rule can reach only their own subnet and what such rules allow."
    )
    cidrs: Annotated[list[Cidr], CommaSeparated] = option([], "Sources of an `in` rule, destinations of an `out` rule.")
    peers: Groups = option([], "The same, as machines of this cluster.")

    @model_validator(mode="after")
    def _has_another_end(self) -> Self:
        if not self.cidrs and not self.peers:
            raise ValueError("name the other end in cidrs or peers; 0.0.0.0/0 is everyone")
        return self


class SecurityGroups(Section):
    managed: bool = option(True, "Whether the cluster gets groups of its own. Without them, name yours in `existing`.")
    existing: Annotated[list[Trimmed], CommaSeparated] = option(
        [], "Names or IDs of your own groups, for every machine. They are never changed. A change replaces machines."
    )
    allow_all_in_cluster: bool = option(False, "Whether nodes admit all traffic from each other.")
    rules: list[SecurityRule] = option(
        [], "What is admitted beside the needs of the distribution and its CNI.", max_length=MOST_RULES
    )

    @model_validator(mode="after")
    def _rules_have_a_home(self) -> Self:
        if not self.managed and (self.rules or self.allow_all_in_cluster):
            raise ValueError("rules and allow_all_in_cluster need managed groups; remove them, or set managed: true")
        return self


class Bastion(Section):
    enabled: bool = option(False, "Whether there is a bastion. It is removed when this is turned off.")
    type: Word | None = option(None, "Its server type. A change replaces it.")
    image: Trimmed | None = option(None, "Its image's name or ID. A change replaces it.")
    zone: Trimmed | None = option(None, "Its availability zone. A change replaces it.")
    allowed_cidrs: Annotated[list[Cidr4], CommaSeparated] = option([], "Who may reach its SSH port. Required.")
    user_data: str = option("", "What it boots from. A change replaces it.", secret=True)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.enabled and not (self.type and self.image):
            raise ValueError("type and image are required for a bastion")
        if self.enabled and not self.allowed_cidrs:
            raise ValueError("allowed_cidrs is required: name the ranges that may reach SSH; 0.0.0.0/0 is everyone")
        return self
