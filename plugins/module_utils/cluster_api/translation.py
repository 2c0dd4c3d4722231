"""From a Cluster and all that it refers to, to `slipway_*` variables."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from ..model.definition import CONTROL_PLANE
from ..model.errors import InvalidDefinition
from ..workload.api import Json
from .draft import Draft, Place, Reader
from .finishing import FINISHES, INFRASTRUCTURE, Finishing, rke2
from .functions import Functions, Unusable
from .kinds import CLOUDS, DISTRIBUTIONS, KINDS
from .objects import GROUP, Objects, is_deleted, key_of, marks_of, spec_of, title_of

PAUSED = f"{GROUP}/paused"
ENDPOINT_MARK = "slipway.cluster/endpoint"
"""On an object whose `controlPlaneEndpoint` Slipway has filled in, so that it is not taken for the user's wish."""

_STARTUP_TIMEOUT = 600
_CREDENTIALS = {"hetzner": "token", "openstack": "auth", "stackit": "service_account_key"}


@dataclass
class PoolObjects:
    owner: Json
    machine: Json | None = None
    bootstrap: Json | None = None


@dataclass
class Translation:
    cluster: Json
    variables: Json = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    infrastructure: Json | None = None
    pools: dict[str, PoolObjects] = field(default_factory=dict)
    parts: list[Json] = field(default_factory=list)
    """Every object of Cluster API's that was read."""
    secrets: list[Json] = field(default_factory=list)
    lacks_credentials: bool = False
    """They are to come from a Secret, and none gave any."""

    @property
    def name(self) -> str:
        return key_of(self.cluster)[2]


def translate_all(objects: Objects, *, live: bool = False, credentials: bool = True) -> list[Translation]:
    translations = [_Translator(objects, each, live).run(credentials=credentials) for each in objects.clusters]
    names = Counter(each.name for each in translations)
    for each in translations:
        if names[each.name] > 1:
            each.variables, each.lacks_credentials = {}, credentials
            each.faults.append(f"several namespaces have a Cluster {each.name}, and they would share one state")
    return translations


class _Translator:
    def __init__(self, objects: Objects, cluster: Json, live: bool) -> None:
        self._objects = objects
        self._result = Translation(cluster)
        self._draft = Draft(self._result.faults)
        self._functions = Functions(objects, key_of(cluster)[0], live=live)
        self._places: dict[str, Place] = {}

    def run(self, *, credentials: bool) -> Translation:
        result, draft = self._result, self._draft
        if problem := self._objects.problem_with(result.cluster):
            result.faults.append(problem)
        self._read(result.cluster, INFRASTRUCTURE)
        result.infrastructure = infrastructure = self._follow(result.cluster, INFRASTRUCTURE, "infrastructure", CLOUDS)
        control_plane = self._follow(result.cluster, INFRASTRUCTURE, "control_plane", DISTRIBUTIONS)
        cloud, machine_kind = CLOUDS[infrastructure["kind"]] if infrastructure else (None, None)
        distribution, bootstrap_kind = DISTRIBUTIONS[control_plane["kind"]] if control_plane else (None, None)
        draft.values |= {"slipway_cloud": cloud, "slipway_distribution": distribution}
        if control_plane:
            self._read_pool(CONTROL_PLANE, control_plane, machine_kind, None)
        self._read_workers(machine_kind, bootstrap_kind)
        self._read_health()
        self._settle_alike()
        if distribution == "rke2":
            rke2(draft, self._functions, self._places)
        if infrastructure and cloud:
            FINISHES[cloud](Finishing(draft, self._functions, self._places, title_of(infrastructure), credentials))
        if any(PAUSED in marks_of(each, "annotations") for each in result.parts if each["kind"] != "MachineDeployment"):
            draft.values["slipway_paused"] = True
        result.variables = {key: value for key, value in draft.values.items() if key.startswith("slipway_") and value}
        result.lacks_credentials = credentials and not (cloud and draft.get(f"slipway_{cloud}", _CREDENTIALS[cloud]))
        result.faults[:] = dict.fromkeys(result.faults)
        result.secrets = list({key_of(each): each for each in self._functions.secrets}.values())
        return result

    def _read(self, each: Json, scope: str) -> None:
        places = {"pool": self._places.get(scope, ()), "ref": ("ref", scope), "alike": ("alike", scope)}
        spec, field_map = each.get("spec") or {}, KINDS[each["kind"]].field_map
        endpoint = spec_of(each).get("controlPlaneEndpoint")
        if isinstance(endpoint, dict) and endpoint.get("host") == marks_of(each, "annotations").get(ENDPOINT_MARK, ()):
            # An infrastructure cluster's port is the user's, or else the default.
            kept = {} if each["kind"] == "Cluster" else {"port": endpoint.get("port")}
            spec = spec | {"controlPlaneEndpoint": kept}
        if each not in self._result.parts:
            self._result.parts.append(each)
        if field_map:
            try:
                Reader(self._draft, self._functions, places).read(spec, field_map, f"{title_of(each)}: spec")
            except InvalidDefinition as error:
                self._result.faults.append(f"{title_of(each)}: {error}")

    def _follow(self, source: Json, scope: str, role: str, kinds: Collection[str]) -> Json | None:
        """Reads what `source` refers to, unless it is the control plane, which needs a place first."""
        reference = self._draft.get("ref", scope, role)
        if not isinstance(reference, dict):
            self._result.faults.append(f"{title_of(source)}: it needs a reference to a {' or '.join(kinds)}")
            return None
        origin = self._draft.origins["ref", scope, role, next(iter(reference))]
        try:
            if (kind := str(reference.get("kind"))) not in kinds:
                raise Unusable(f"refers to a {kind}, and Slipway supports {' or '.join(kinds)} here")
            found = self._functions.follow(kind, reference)
        except Unusable as error:
            self._result.faults.append(f"{origin}: {error}")
            return None
        if role != "control_plane":
            self._read(found, scope)
        return found

    def _read_pool(self, name: str, owner: Json, machine_kind: str | None, bootstrap_kind: str | None) -> None:
        self._places[name] = ("slipway_control_plane",) if name == CONTROL_PLANE else ("slipway_workers", name)
        self._read(owner, name)
        self._result.pools[name] = PoolObjects(
            owner,
            self._follow(owner, name, "machine", [machine_kind]) if machine_kind else None,
            self._follow(owner, name, "bootstrap", [bootstrap_kind]) if bootstrap_kind else None,
        )

    def _read_workers(self, machine_kind: str | None, bootstrap_kind: str | None) -> None:
        result, draft = self._result, self._draft
        for deployment in self._objects.members(result.cluster, "MachineDeployment"):
            name = key_of(deployment)[2].removeprefix(f"{result.name}-")
            if problem := self._objects.problem_with(deployment):
                result.faults.append(problem)
            elif name in result.pools or name == CONTROL_PLANE:
                result.faults.append(f"{title_of(deployment)}: its pool's name, {name}, is taken; rename it")
            elif PAUSED in marks_of(deployment, "annotations"):
                # A pool that is left out keeps its machines as they are.
                result.pools[name] = PoolObjects(deployment)
                result.parts.append(deployment)
            elif is_deleted(deployment):
                self._empty(name, deployment)
            else:
                self._read_pool(name, deployment, machine_kind, bootstrap_kind)
                if draft.get("ref", name, "rollout_paused"):
                    draft.values["slipway_workers"][name]["strategy"] = "OnDelete"

    def _empty(self, name: str, deployment: Json) -> None:
        """Its templates tend to be deleted with it, and a pool without machines can do with any."""
        own = Draft([])
        field_map = KINDS["MachineDeployment"].field_map
        if field_map:
            Reader(own, self._functions, {}).read(spec_of(deployment), field_map, "")
        borrowed = {key: self._draft.get("slipway_control_plane", key) for key in ("type", "image")}
        pool = {"replicas": 0, "drain_timeout": own.get("pool", "drain_timeout"), **borrowed}
        self._draft.put(("slipway_workers", name), pool, title_of(deployment))
        self._result.pools[name] = PoolObjects(deployment)
        self._result.parts.append(deployment)

    def _read_health(self) -> None:
        checks = self._objects.members(self._result.cluster, "MachineHealthCheck")
        times: dict[str, set[int]] = {"unhealthy_after": set(), "startup_timeout": set()}
        for check in checks:
            if problem := self._objects.problem_with(check):
                self._result.faults.append(problem)
            self._read(check, scope := title_of(check))
            times["unhealthy_after"].update(self._draft.get("ref", scope, "unhealthy_after") or ())
            times["startup_timeout"].add(self._draft.get("ref", scope, "startup_timeout") or _STARTUP_TIMEOUT)
        for key, values in times.items():
            self._draft.put(("slipway_health", key), max(values, default=None), "MachineHealthCheck")
            if len(values) > 1:
                note = f"its MachineHealthChecks differ, and slipway_health.{key} takes the longest, {max(values)} s"
                self._result.notes.append(note)

    def _settle_alike(self) -> None:
        """A template's value comes before the cluster's."""
        draft = self._draft
        stated: dict[Place, dict[str, str]] = {}
        for place, origin in draft.origins.items():
            if place[0] == "alike":
                stated.setdefault(place[2:], {})[place[1]] = origin
        for place, origins in stated.items():
            scopes = [*origins, *(name for name in self._places if self._result.pools[name].machine)]
            values: list[Any] = [draft.get("alike", scope, *place) or draft.get(*place) for scope in scopes]
            origin = next(iter(origins.values()))
            if any(value != values[0] for value in values):
                message = f"Slipway has one {'.'.join(place)} for all machines, so every template must say the same"
                self._result.faults.append(f"{origin}: {message}")
            elif isinstance(holder := draft.get(*place[:-1]), dict):
                holder[place[-1]] = values[0]
            else:
                draft.put(place, values[0], origin)
