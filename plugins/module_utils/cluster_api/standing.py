"""Whether a Cluster is Slipway's to act on."""

from collections.abc import Collection

from ..model.record import Claimant
from ..workload.api import Json
from .objects import GROUP, Objects, is_deleted, key_of, marks_of, title_of
from .source import Source
from .translation import Translation, translate_all

_MANAGED_BY = f"{GROUP}/managed-by"
_WATCH_FILTER = f"{GROUP}/watch-filter"


def finalizer_for(cluster: str) -> str:
    """Each cluster has its own, as several may hold one Secret."""
    return f"slipway.cluster/{cluster}"


def finalizers_of(each: Json) -> list[str]:
    return list(each["metadata"].get("finalizers") or [])


def is_claimed(cluster: Json) -> bool:
    return finalizer_for(key_of(cluster)[2]) in finalizers_of(cluster)


def claimant_of(cluster: Json, adopt: Collection[str]) -> Claimant:
    """One that is being deleted takes over nothing, as that would destroy it."""
    uid = cluster["metadata"]["uid"]
    if is_deleted(cluster):
        return Claimant(uid=uid)
    return Claimant(uid=uid, adopts="any" if uid in adopt else "unowned" if key_of(cluster)[2] in adopt else "nothing")


def clusters_in(objects: Objects, source: Source) -> list[Translation]:
    return [
        each
        for each in translate_all(objects, live=source.live, credentials=source.credentials == "secret")
        if source.watch_filter in (None, marks_of(each.cluster, "labels").get(_WATCH_FILTER))
    ]


def other_manager(translation: Translation) -> str | None:
    """Why nothing of this cluster may be touched."""
    if translation.infrastructure and _MANAGED_BY in marks_of(translation.infrastructure, "annotations"):
        return f"{title_of(translation.infrastructure)} has the annotation {_MANAGED_BY}, so something else manages it"
    for each in translation.parts:
        for finalizer in finalizers_of(each):
            if finalizer.partition("/")[0].endswith(GROUP):
                return f"{title_of(each)} has the finalizer {finalizer}, so a Cluster API controller manages it"
            if finalizer.startswith(finalizer_for("")) and finalizer != finalizer_for(translation.name):
                return f"{title_of(each)} belongs to the Cluster {finalizer.partition('/')[2]}"
    return None


def is_to_be_destroyed(translation: Translation) -> bool:
    return is_deleted(translation.cluster) and is_claimed(translation.cluster) and not other_manager(translation)


def may_be_destroyed(translation: Translation) -> bool:
    """Without the credentials that its objects should give, a run would use the operator's."""
    return is_to_be_destroyed(translation) and not translation.lacks_credentials


def awaits_claim(translation: Translation) -> bool:
    cluster = translation.cluster
    return not (is_claimed(cluster) or is_deleted(cluster) or translation.faults or other_manager(translation))


def obstacle(translation: Translation, *, live: bool) -> str | None:
    """Why no run may create or change anything."""
    if manager := other_manager(translation):
        return manager
    if live and is_to_be_destroyed(translation) and translation.lacks_credentials:
        advice = f"{title_of(translation.cluster)} is not destroyed until its objects lead to its credentials again"
        return "\n".join([advice, *translation.faults])
    if live and is_deleted(translation.cluster):
        return f"{title_of(translation.cluster)} is being deleted"
    if translation.faults:
        return "\n".join(translation.faults)
    if live and awaits_claim(translation):
        return (
            f"{title_of(translation.cluster)} has no finalizer of Slipway's yet; the rulebook adds it, or says why not"
        )
    return None
