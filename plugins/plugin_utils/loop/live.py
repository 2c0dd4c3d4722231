"""Following one namespace of Cluster API objects, and giving each Cluster to a steward when there is cause."""

import math
import time
from collections.abc import Callable
from functools import partial

from ...module_utils.cluster_api.api import ObjectApi, collection, selection
from ...module_utils.cluster_api.hosts import revision_of
from ...module_utils.cluster_api.kinds import KINDS, Kind
from ...module_utils.cluster_api.objects import Objects, key_of
from ...module_utils.cluster_api.progress import Progress
from ...module_utils.cluster_api.source import Source
from ...module_utils.cluster_api.standing import clusters_in, obstacle
from ...module_utils.cluster_api.steward import Steward
from ...module_utils.cluster_api.translation import Translation
from ...module_utils.cluster_api.writer import Outdated, Writer
from ...module_utils.model.protocols import Store
from ...module_utils.workload.api import Json
from .declared import LiveSource
from .mirror import Changes, Mirror

_WATCH_SECONDS = 300
_UNTIL_INSTALLED = 10.0
_BUSY_INTERVAL = 2.0
_IDLE_INTERVAL = 60.0
_WANTED = ("uid", "generation", "labels", "annotations", "finalizers", "deletionTimestamp")


class LiveObjects:
    def __init__(self, source: LiveSource, store_of: Callable[[str], Store], now: Callable[[], float]) -> None:
        self._source = Source.parse({"plugin": "", **source.model_dump(mode="json")})
        self._namespace = source.namespace
        self._store_of = store_of
        self._now = now
        self._api = ObjectApi(source.kubeconfig)
        self._mirrors = [Mirror(partial(self._follow, kind), lambda each: each) for kind in KINDS.values()]
        self._seen: list[dict[str, Json] | None] = []
        self._wanted: object = None
        self.objects = Objects([], source.namespace)
        self._stores: dict[str, Store] = {}
        self._tended: dict[str, tuple[object, float]] = {}
        self._versions: dict[str, object] = {}
        self._released: set[str] = set()
        self.clusters: dict[str, Translation] = {}
        self.stamp: object = None
        """Changes when the inventory would."""

    def stop(self) -> None:
        for mirror in self._mirrors:
            mirror.stop()

    def refresh(self) -> None:
        seen = [mirror.items for mirror in self._mirrors]
        if self._seen and all(new is old for new, old in zip(seen, self._seen, strict=True)):
            return
        self._seen = seen
        if None in seen:
            # Unknown is not absent.
            self.clusters, self._wanted, self.stamp = {}, None, None
            return
        everything = [each for items in seen for each in (items or {}).values()]
        self.objects = objects = Objects(everything, self._namespace)
        if (wanted := [_wanted(each) for each in everything if each["kind"] != "Machine"]) != self._wanted:
            self._wanted = wanted
            self.clusters = {each.name: each for each in clusters_in(objects, self._source)}
            self._stores = {name: store for name, store in self._stores.items() if name in self.clusters}
            self._tended = {name: last for name, last in self._tended.items() if name in self.clusters}
        self.stamp = {
            name: (revision_of(each, objects), obstacle(each, live=True), [one.get("data") for one in each.secrets])
            for name, each in self.clusters.items()
        }
        self._versions = {name: self._versions_of(each) for name, each in self.clusters.items()}

    def has_let_go(self, name: str) -> bool:
        return name in self.clusters and self.clusters[name].cluster["metadata"]["uid"] in self._released

    def tend(self, name: str, progress: Progress | None) -> None:
        """`progress` is None while the inventory has not caught up with the objects."""
        translation, now, sight = self.clusters[name], self._now(), (self._versions[name], progress)
        last_sight, again_at = self._tended.get(name, (None, -math.inf))
        if self.has_let_go(name) or (sight == last_sight and now < again_at):
            return
        self._tended[name] = sight, now + _BUSY_INTERVAL
        store = self._stores[name] = self._stores.get(name) or self._store_of(name)
        steward = Steward(translation, self.objects, Writer(self._api), store, now, self._source.adopt)
        try:
            steward.claim()
            if progress and steward.report(progress):
                self._released.add(translation.cluster["metadata"]["uid"])
        except Outdated:
            return
        if progress and not progress.running:
            self._tended[name] = sight, now + _IDLE_INTERVAL

    def _versions_of(self, translation: Translation) -> object:
        related = (*translation.parts, *translation.secrets, *self.objects.members(translation.cluster, "Machine"))
        return [self.objects.by_key[key_of(each)]["metadata"]["resourceVersion"] for each in related]

    def _follow(self, kind: Kind) -> Changes:
        if (version := self._api.stored_version(kind)) is None:
            yield "LISTED", []
            time.sleep(_UNTIL_INSTALLED)
            return
        path = collection(version, kind.name, self._namespace)
        for change, objects in self._api.follow(path, _WATCH_SECONDS, **selection(kind)):
            yield change, [{"apiVersion": version, "kind": kind.name, **each} for each in objects]


def _wanted(each: Json) -> object:
    """All of an object but its status. Secrets and ConfigMaps have no generation."""
    return [each["metadata"].get(key) for key in _WANTED], each.get("data")
