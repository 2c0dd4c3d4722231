"""What the definition refers to by name or ID. Looked up only before something is created."""

import re
from collections.abc import Iterable
from functools import cache

from ...model.errors import Rejected
from ...model.options.base import suggestion
from ...model.options.stackit import UUID, StackitNode
from .api import Json, StackitApi


def not_found(message: str) -> Rejected:
    return Rejected("ReferenceNotFound", message)


class Catalogue:
    def __init__(self, api: StackitApi) -> None:
        self._api = api
        self._list = cache(api.list)
        self._get = cache(api.get)

    def find(self, field: str, kind: str, reference: str) -> Json:
        title = kind.removesuffix("s").replace("-", " ")
        if re.fullmatch(UUID, reference.lower()):
            if found := self._get(f"{kind}/{reference.lower()}"):
                return found
            raise not_found(f"{field}: the project has no {title} with the ID {reference}")
        # Without `all`, STACKIT's public images are left out.
        known: list[Json] = self._list(kind, all="true") if kind == "images" else self._list(kind)
        usable = [each for each in known if kind != "images" or each.get("status") == "AVAILABLE"]
        matches = [each for each in usable if each["name"] == reference]
        if len(matches) > 1:
            identifiers = ", ".join(each["id"] for each in matches)
            raise not_found(f"{field}: several {title}s are named {reference!r}; use one ID of {identifiers}")
        if not matches:
            advice = suggestion(reference, {each["name"] for each in usable})
            raise not_found(f"{field}: the project has no {title} {reference!r}; {advice}")
        return matches[0]

    def check_zones(self, field: str, zones: Iterable[str]) -> None:
        published = self._list(f"/v2/regions/{self._api.region}/availability-zones")
        for zone in zones:
            if zone not in published:
                message = f"{field}: {self._api.region} has no availability zone {zone!r}"
                raise Rejected("InvalidFailureDomain", f"{message}; {suggestion(zone, published)}")

    def hardware(self, field: str, machine_type: str, image: str, settings: StackitNode) -> Json:
        """The part of a server's order that refers to things, all of which exist."""
        types = [each["name"] for each in self._list("machine-types")]
        if machine_type not in types:
            raise not_found(f"{field}.type: there is no type {machine_type!r}; {suggestion(machine_type, types)}")
        source, volume = self.find(f"{field}.image", "images", image), settings.root_volume
        if source.get("status") != "AVAILABLE":
            raise not_found(f"{field}.image: {image} is {source.get('status')}; choose one that is available")
        if volume.size < (smallest := source.get("minDiskSize") or 0):
            raise not_found(f"{field}: the image {image} needs a root_volume.size of at least {smallest}")
        for name in settings.ssh_keys:
            if name not in (keys := [each["name"] for each in self._list("/v2/keypairs")]):
                raise not_found(
                    f"{field}: the service account has no key pair {name!r} for ssh_keys, and cannot see those that "
                    f"people upload; {suggestion(name, keys)}"
                )
        boot_volume = {
            "source": {"type": "image", "id": source["id"]},
            "size": volume.size,
            "performanceClass": volume.performance_class,
            # Left out, it is false, and the volume would stay with no label to find it by.
            "deleteOnTermination": volume.delete_on_termination,
        }
        key = {"keypairName": settings.ssh_keys[0]} if settings.ssh_keys else {}
        return {"machineType": machine_type, "bootVolume": boot_volume, **key}
