"""Kubernetes objects, found by namespace, kind and name."""

from collections import defaultdict
from collections.abc import Iterable

from ..workload.api import Json
from .kinds import KINDS

Key = tuple[str, str, str]

GROUP = "cluster.x-k8s.io"
CLUSTER_LABEL = f"{GROUP}/cluster-name"
_MEMBERS = ("MachineDeployment", "MachineHealthCheck", "Machine")


def key_of(each: Json) -> Key:
    return each["metadata"]["namespace"], each["kind"], each["metadata"]["name"]


def title_of(each: Json) -> str:
    return f"{each['kind']} {each['metadata']['name']}"


def spec_of(each: Json) -> Json:
    return spec if isinstance(spec := each.get("spec"), dict) else {}


def marks_of(each: Json, which: str) -> Json:
    return marks if isinstance(marks := each["metadata"].get(which), dict) else {}


def is_deleted(each: Json) -> bool:
    return bool(each["metadata"].get("deletionTimestamp"))


class Objects:
    def __init__(self, given: Iterable[Json], namespace: str) -> None:
        self.skipped: list[str] = []
        self.by_key: dict[Key, Json] = {}
        self._repeated: set[Key] = set()
        self._members: dict[Key, list[Json]] = defaultdict(list)
        for each in given:
            kind = KINDS.get(each["kind"])
            if kind is None or kind.group != each["apiVersion"].rpartition("/")[0]:
                self.skipped.append(each["kind"])
                continue
            each["metadata"]["namespace"] = str(each["metadata"].get("namespace") or namespace)
            if self.by_key.setdefault(key_of(each), each) != each:
                self._repeated.add(key_of(each))
        for (space, kind_name, _), each in sorted(self.by_key.items()):
            if kind_name in _MEMBERS:
                self._members[space, kind_name, str(spec_of(each).get("clusterName"))].append(each)

    @property
    def clusters(self) -> list[Json]:
        return [each for each in self.by_key.values() if each["kind"] == "Cluster"]

    def find(self, namespace: str, kind: str, name: str) -> Json | None:
        return self.by_key.get((namespace, kind, name))

    def members(self, cluster: Json, kind: str) -> list[Json]:
        """The objects that name this cluster in their `clusterName`."""
        namespace, _, name = key_of(cluster)
        return self._members.get((namespace, kind, name), [])

    def strays(self) -> list[str]:
        return [
            f"{title_of(each)}: spec.clusterName: {self.explain_absence(namespace, 'Cluster', name)}"
            for (namespace, kind, name), members in self._members.items()
            for each in members
            if kind != "Machine" and not self.find(namespace, "Cluster", name)
        ]

    def explain_absence(self, namespace: str, kind: str, name: str) -> str:
        others = [key for key in self.by_key if key[1] == kind]
        if elsewhere := [space for space, _, each in others if each == name]:
            return f"{kind} {name} is in the namespace {elsewhere[0]}, not in {namespace}"
        names = sorted(each for space, _, each in others if space == namespace)
        listed = f" (there is {', '.join(names)})" if 0 < len(names) <= 5 else ""
        return f"there is no {kind} {name} in the namespace {namespace}{listed}"

    def problem_with(self, each: Json) -> str | None:
        versions = KINDS[each["kind"]].versions
        if key_of(each) in self._repeated:
            return f"{title_of(each)} is defined twice, and differently"
        if each["apiVersion"].rpartition("/")[2] not in versions:
            return f"{title_of(each)} is {each['apiVersion']}, and Slipway reads only {', '.join(versions)}"
        return None
