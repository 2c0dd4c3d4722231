"""From a lost control plane to one machine that serves a snapshot.

It is a founding that leaves the workers alone, so no founder is made until every other control-plane server is gone.
"""

from dataclasses import replace

from ..model.definition import CONTROL_PLANE
from ..model.goal import Goal
from ..model.observation import Observation
from . import founding
from .steps import Step


def plan(goal: Goal, seen: Observation) -> list[Step]:
    if any(each.joined and not each.leaving for each in seen.control_plane):
        return []
    alone = replace(goal, pools={CONTROL_PLANE: replace(goal.control_plane, replicas=1)})
    return founding.plan(alone, replace(seen, founded_at=None, machines=tuple(seen.control_plane)))
