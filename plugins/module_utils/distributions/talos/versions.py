"""Which Talos version an image has, which Kubernetes it runs, and which configuration it understands."""

import re

from ...model.definition import Definition, variable_of
from ...model.errors import InvalidDefinition, Refusal
from ...model.version import Version
from .talosctl import own_minor

_OLDEST = 9
# From 1.14 the generated configuration has other documents than those that Slipway patches. Later Talos versions
# still take the older format.
_NEWEST_CONTRACT = 13


def kubernetes_minors(talos: int) -> range:
    """Each release supports six minor versions, and is one further than the last."""
    return range(talos + 18, talos + 24)


def talos_minor(definition: Definition, pool_name: str) -> int:
    pool = definition.pools[pool_name]
    in_name = re.search(r"talos\D*1[.-](\d+)", pool.image, re.IGNORECASE)
    stated = pool.talos.version or (None if in_name else definition.talos.version)
    if stated:
        return minor_of(stated)
    if in_name:
        return int(in_name[1])
    raise InvalidDefinition(
        f"{variable_of(pool_name)}.image: {pool.image!r} does not tell its Talos version; set slipway_talos.version"
    )


def minor_of(version: str) -> int:
    return int(version.partition(".")[2])


def first_contract(definition: Definition) -> int:
    if definition.talos.contract:
        return minor_of(definition.talos.contract)
    return min(own_minor(), _NEWEST_CONTRACT, *(talos_minor(definition, name) for name in definition.pools))


def check_pools(definition: Definition, contract: int) -> None:
    for name, pool in definition.pools.items():
        talos, kubernetes = talos_minor(definition, name), Version.parse(pool.version or definition.version)
        if talos < max(contract, _OLDEST):
            raise InvalidDefinition(
                f"{variable_of(name)}.image has Talos v1.{talos}, which cannot read this cluster's configuration; "
                f"use v1.{max(contract, _OLDEST)} or later"
            )
        if kubernetes.minor not in (supported := kubernetes_minors(talos)):
            raise InvalidDefinition(
                f"{variable_of(name)}: Talos v1.{talos} runs Kubernetes v1.{supported[0]} to v1.{supported[-1]}, "
                f"not {kubernetes}; change the version or the image"
            )


def check_contract(contract: int) -> None:
    # talosctl would silently write the newest format that it knows.
    if contract > (own := own_minor()):
        message = (
            f"this cluster's configuration contract is v1.{contract}, but talosctl is v1.{own}; install a newer one"
        )
        raise Refusal("TalosctlTooOld", message)
    if not _OLDEST <= contract <= _NEWEST_CONTRACT:
        raise InvalidDefinition(f"slipway_talos.contract: choose one from v1.{_OLDEST} to v1.{_NEWEST_CONTRACT}")
