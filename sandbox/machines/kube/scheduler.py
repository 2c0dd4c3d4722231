"""Binds each Pod to the fitting Node that has the fewest of its siblings. Resources are not counted."""

from collections import Counter

from sandbox.machines.kube.api import Api, Mirror, Object, condition, condition_of, is_deleted, path_of, reporting
from sandbox.machines.machine import Machine

CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


class Scheduler:
    def __init__(self, machine: Machine, api: Api, nodes: Mirror, pods: Mirror) -> None:
        self._machine = machine
        self._api = api
        self._nodes = nodes
        self._pods = pods
        self._just_bound: dict[str, str] = {}
        """Bindings that the mirror may not show yet, by Pod UID."""

    async def step(self) -> None:
        unbound = {pod["metadata"]["uid"]: pod for pod in self._pods if not pod["spec"].get("nodeName")}
        self._just_bound = {uid: node for uid, node in self._just_bound.items() if uid in unbound}
        for uid, pod in unbound.items():
            if uid not in self._just_bound and not is_deleted(pod) and not pod["spec"].get("schedulingGates"):
                with reporting(self._machine, "scheduler"):
                    await self._schedule(pod)

    async def _schedule(self, pod: Object) -> None:
        if candidates := [node["metadata"]["name"] for node in self._nodes if fits(pod, node)]:
            name = self._emptiest(candidates, pod)
            binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"kind": "Node", "name": name}}
            await self._api.create(f"{path_of('pods', pod)}/binding", binding)
            self._just_bound[pod["metadata"]["uid"]] = name
        elif not condition_of(pod, "PodScheduled"):
            refusal = condition("PodScheduled", "False", "Unschedulable", "no Node fits its tolerations and selectors")
            await self._api.patch(f"{path_of('pods', pod)}/status", {"status": {"conditions": [refusal]}})

    def _emptiest(self, candidates: list[str], pod: Object) -> str:
        siblings: Counter[str | None] = Counter()
        everything: Counter[str | None] = Counter()
        for other in self._pods:
            if not is_deleted(other):
                node = other["spec"].get("nodeName") or self._just_bound.get(other["metadata"]["uid"])
                everything[node] += 1
                siblings[node] += other["metadata"].get("ownerReferences") == pod["metadata"].get("ownerReferences")
        return min(candidates, key=lambda name: (siblings[name], everything[name], name))


def fits(pod: Object, node: Object) -> bool:
    spec = pod["spec"]
    taints = [*node["spec"].get("taints", []), *([CORDON] if node["spec"].get("unschedulable") else [])]
    affinity = spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution")
    return (
        all(_is_tolerated(taint, spec.get("tolerations", [])) for taint in taints)
        and spec.get("nodeSelector", {}).items() <= node["metadata"].get("labels", {}).items()
        and (not affinity or any(_matches_term(term, node) for term in affinity["nodeSelectorTerms"]))
    )


def _is_tolerated(taint: Object, tolerations: list[Object]) -> bool:
    return taint["effect"] == "PreferNoSchedule" or any(
        toleration.get("key", taint["key"]) == taint["key"]
        and toleration.get("effect", taint["effect"]) == taint["effect"]
        and (toleration.get("operator") == "Exists" or toleration.get("value") == taint.get("value"))
        for toleration in tolerations
    )


def _matches_term(term: Object, node: Object) -> bool:
    facts = {**node["metadata"].get("labels", {}), "metadata.name": node["metadata"]["name"]}
    rules = [*term.get("matchExpressions", []), *term.get("matchFields", [])]
    return all(_holds(rule, facts.get(rule["key"])) for rule in rules)


def _holds(rule: Object, value: str | None) -> bool:
    listed = value in rule.get("values", [])
    verdicts = {"In": listed, "NotIn": not listed, "Exists": value is not None, "DoesNotExist": value is None}
    return verdicts.get(rule["operator"], False)
