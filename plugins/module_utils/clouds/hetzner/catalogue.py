"""What servers are made from: locations, types, images and SSH keys. Looked up only before something is created."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from ...model.errors import InvalidDefinition, Rejected
from ...model.options.base import suggestion
from .api import Json
from .project import Project

# The label that Cluster API's provider, and the image builders made for it, give to snapshots.
_IMAGE_LABEL = "caph-image-name"


def _not_found(message: str) -> Rejected:
    return Rejected("ReferenceNotFound", message)


class Catalogue:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._api = project.api
        self._images: dict[str, list[Json]] = {}

    @cached_property
    def network_zone(self) -> str:
        options = self._project.options
        zones = {each["name"]: each["network_zone"] for each in self._api.list("locations")}
        wanted = [*options.locations, *filter(None, [options.load_balancer.location])]
        for name in wanted:
            if name not in zones:
                raise InvalidDefinition(f"slipway_hetzner: there is no location {name!r}; {suggestion(name, zones)}")
        if len({zones[name] for name in wanted}) > 1:
            spread = ", ".join(f"{name} is in {zones[name]}" for name in wanted)
            raise InvalidDefinition(f"slipway_hetzner.locations must share one network zone, but {spread}")
        return str(zones[wanted[0]])

    @cached_property
    def ssh_keys(self) -> list[str]:
        wanted = self._project.options.ssh_keys
        known = [each["name"] for each in self._api.list("ssh_keys")] if wanted else []
        for name in wanted:
            if name not in known:
                advice = f"upload it or fix the name: {suggestion(name, known)}"
                raise _not_found(f"slipway_hetzner.ssh_keys: the project has no SSH key {name!r}; {advice}")
        return wanted

    @cached_property
    def _server_types(self) -> dict[str, Json]:
        return {each["name"]: each for each in self._api.list("server_types")}

    def balancer_type(self, name: str) -> Json:
        types = {each["name"]: each for each in self._api.list("load_balancer_types")}
        if name not in types:
            raise _not_found(f"slipway_hetzner.load_balancer.type: there is no {name!r}; {suggestion(name, types)}")
        return types[name]

    def image_id(self, field: str, server_type: str, image: str, locations: Sequence[str]) -> int:
        """Raises unless that type is sold in those locations and has exactly one such image for its architecture."""
        architecture = self._server_type(field, server_type, locations)["architecture"]
        if architecture not in self._images:
            self._images[architecture] = self._api.list(
                "images", architecture=architecture, status="available", include_deprecated="true"
            )
        images = self._images[architecture]
        matches = [each for each in images if image in (str(each["id"]), *_names(each))]
        if len(matches) > 1:
            identifiers = ", ".join(str(each["id"]) for each in matches)
            raise _not_found(
                f"{field}.image: {image!r} fits several {architecture} images; use one ID of {identifiers}"
            )
        if not matches:
            advice = suggestion(image, {name for each in images for name in _names(each)})
            raise _not_found(
                f"{field}.image: there is no {architecture} image {image!r}, as {server_type} needs; {advice}"
            )
        return int(matches[0]["id"])

    def _server_type(self, field: str, name: str, locations: Sequence[str]) -> Json:
        if name not in self._server_types:
            raise _not_found(f"{field}.type: there is no server type {name!r}; {suggestion(name, self._server_types)}")
        server_type, run = self._server_types[name], self._project.run
        offers = {each["name"]: each for each in server_type["locations"]}
        for location in locations:
            if location not in offers:
                raise _not_found(f"{field}.type: {name} is not sold in {location}; choose another type, or other zones")
            if deprecation := offers[location]["deprecation"]:
                end = datetime.fromisoformat(deprecation["unavailable_after"])
                if end.timestamp() <= run.clock.now():
                    raise _not_found(
                        f"{field}.type: {name} was retired in {location} on {end:%Y-%m-%d}; choose another"
                    )
                run.warn(f"{field}.type: after {end:%Y-%m-%d} no {name} can be made in {location}, to heal or to scale")
        return server_type


def _names(image: Json) -> list[str]:
    """A snapshot has no name of its own."""
    description = image["description"] if image["type"] == "snapshot" else None
    return [name for name in (image["name"], image["labels"].get(_IMAGE_LABEL), description) if name]
