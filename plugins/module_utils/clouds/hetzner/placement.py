"""Placement groups, which keep a pool's servers on separate physical hosts, ten at a time."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from itertools import count

from ...model.changes import Change, Plan
from ...model.goal import PoolGoal
from .project import Project

_KIND = "placement_groups"
_CAPACITY = 10


def plan(project: Project, pools: Collection[PoolGoal]) -> Plan:
    """Enough groups for each pool. A surge that overflows them gets one more when it comes."""
    groups = {group["name"]: group for group in project.ours(_KIND)}
    wanted = [
        _name(project, pool.name, number)
        for pool in (pools if project.options.placement_groups else ())
        for number in range(1, math.ceil(pool.replicas / _CAPACITY) + 1)
    ]
    result = Plan(facts={"names": wanted})
    for name in wanted:
        if name not in groups:
            result.add(Change("create", "placement group", name), partial(_create, project, name))
    for name, group in groups.items():
        project.remember(_KIND, group)
        if name not in wanted and not group["servers"]:
            project.plan_deletion(result, _KIND, group)
    return result


def plan_removal(project: Project) -> Plan:
    result = Plan()
    for group in project.to_remove(_KIND):
        project.plan_deletion(result, _KIND, group)
    return result


def seats(project: Project, pools: Sequence[str | None]) -> list[int | None]:
    """A group with room for each of these new servers, given by pool."""
    if not project.options.placement_groups or not any(pools):
        return [None] * len(pools)
    groups = project.ours(_KIND)
    identifiers = {group["name"]: group["id"] for group in groups}
    taken = Counter({group["name"]: len(group["servers"]) for group in groups})

    def seat(pool: str) -> int:
        name = next(name for number in count(1) if taken[name := _name(project, pool, number)] < _CAPACITY)
        if name not in identifiers:
            identifiers[name] = _create(project, name)
            project.run.report(Change("create", "placement group", name))
        taken[name] += 1
        return int(identifiers[name])

    return [seat(pool) if pool else None for pool in pools]


def _name(project: Project, pool: str, number: int) -> str:
    # Dots cannot occur in the parts, so cluster a-b's pool c and cluster a's pool b-c stay apart.
    return f"{project.cluster.name}.{pool}.{number}"


def _create(project: Project, name: str) -> int:
    return int(project.create(_KIND, {"name": name, "type": "spread"})["id"])
