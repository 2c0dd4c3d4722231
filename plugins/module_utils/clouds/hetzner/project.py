"""Our resources in a Hetzner project: how they are marked, found, created once, and deleted."""

from functools import partial

from ...model.changes import Change, Plan
from ...model.definition import Cluster
from ...model.errors import Refusal, Unknown
from ...model.run import Run
from ..ledger import Ledger
from ..refusals import ambiguous, mark_lost
from .api import HetznerApi, HetznerRejected, Json, endpoint_of, token_of

UID_LABEL = "slipway.cluster/uid"
NAME_LABEL = "slipway.cluster/name"
POOL_LABEL = "slipway.cluster/pool"
KINDS = ("servers", "load_balancers", "firewalls", "placement_groups", "networks")


def title_of(kind: str) -> str:
    return kind.removesuffix("s").replace("_", " ")


class Project:
    def __init__(self, cluster: Cluster, run: Run) -> None:
        self.cluster = cluster
        self.options = cluster.hetzner
        self.run = run
        self.api = HetznerApi(token_of(self.options), endpoint_of(self.options), run)
        self._ledger = Ledger(run)

    @property
    def labels(self) -> dict[str, str]:
        return {UID_LABEL: self.run.record.uid, NAME_LABEL: self.cluster.name}

    @property
    def selector(self) -> str:
        return f"{UID_LABEL}={self.run.record.uid}"

    @property
    def protected(self) -> bool:
        return self.run.record.is_protected(self.cluster.protected)

    def owns(self, resource: Json) -> bool:
        return bool(resource["labels"].get(UID_LABEL) == self.run.record.uid)

    def ours(self, kind: str) -> list[Json]:
        """By mark. A recorded resource that the listing lacks is asked for by ID before it counts as gone."""
        found = [each for each in self.api.list(kind, label_selector=self.selector) if self.owns(each)]
        listed = {str(each["id"]) for each in found}
        for identifier in self._ledger.recorded(kind).values():
            if identifier not in listed and (missed := self.confirm(kind, identifier)):
                found.append(missed)
        return found

    def confirm(self, kind: str, identifier: str) -> Json | None:
        resource = self.api.get(kind, identifier)
        if resource and not self.owns(resource):
            raise mark_lost(f"{title_of(kind)} {resource['name']}", self.selector)
        return resource

    def the(self, kind: str) -> Json | None:
        """Our one resource of this kind."""
        found = self.ours(kind)
        if len(found) > 1:
            raise ambiguous((each["name"] for each in found), self.selector)
        if found:
            self.remember(kind, found[0])
        return found[0] if found else None

    def brought(self, kind: str, name: str) -> Json:
        if resource := self.api.named(kind, name):
            return resource
        field = f"slipway_hetzner.{kind.removesuffix('s')}.existing"
        raise Refusal(
            "ReferenceNotFound",
            f"{field}: the project has no {title_of(kind)} named {name!r}; create it, or fix the name",
        )

    def remember(self, kind: str, resource: Json) -> None:
        self._ledger.remember(kind, resource["name"], resource)

    def create(self, kind: str, body: Json) -> Json:
        reply: Json = {}

        def send() -> Json:
            reply.update(self.api.write("POST", f"/{kind}", {**body, "labels": self.labels | body.get("labels", {})}))
            return dict(reply[kind.removesuffix("s")])

        resource = self._ledger.create(kind, body["name"], send, partial(self._look, kind))
        self.api.finish(reply)
        return resource

    def delete(self, kind: str, resource: Json, *, also_repeat: str | None = None) -> None:
        self._ledger.forget(kind, resource["id"])
        try:
            self.api.write("DELETE", f"/{kind}/{resource['id']}", also_repeat=also_repeat)
        except HetznerRejected as error:
            if error.code != "not_found":
                raise
        except Unknown:
            if self.api.get(kind, resource["id"]):
                raise

    def to_remove(self, kind: str) -> list[Json]:
        """Ours, once no create of this kind can still be on its way."""
        self._ledger.settle(kind, partial(self._look, kind))
        return self.ours(kind)

    def plan_deletion(self, plan: Plan, kind: str, resource: Json) -> None:
        plan.add(Change("remove", title_of(kind), resource["name"]), partial(self.delete, kind, resource))

    def _look(self, kind: str, name: str) -> Json | None:
        return next(filter(self.owns, self.api.list(kind, name=name)), None)
