"""What a cluster's record and Nodes mean for the loop. No I/O."""

from collections.abc import Mapping

from ...module_utils.lifecycle.status import HELD, READY, ROLLING, UP_TO_DATE
from ...module_utils.model.definition import Health
from ...module_utils.model.goal import Goal
from ...module_utils.model.observation import Machine, Node, Observation, Server
from ...module_utils.model.record import Record
from ...module_utils.planner.health import ailment, give_up_at
from .work_queue import Rollout


def grace_ends(record: Record, nodes: Mapping[str, Node], health: Health, now: float) -> dict[str, float]:
    """The machines that have been Ready and now ail, each with when a run would give up on it."""
    # The cloud is metered, so its servers are taken to be running. A run will look.
    machines = [
        Machine(each, Server(each.server_id or "", name, "running"), nodes.get(name))
        for name, each in record.machines.items()
        if each.ready_at and not each.leaving
    ]
    seen, goal = Observation(now, tuple(machines)), Goal({}, health)
    return {machine.name: give_up_at(machine, goal, seen) for machine in machines if ailment(machine, seen)}


def rollout_in(record: Record, before: Rollout) -> Rollout:
    """From the record, so that a loop which starts again knows whose turn it is."""
    reason = _reason(record, UP_TO_DATE)
    # Without surge the last old machine goes before its successor has proved itself.
    unproven = any(each.ready_at is None for each in record.machines.values()) or _reason(record, "Resized")
    if reason == ROLLING or (before in (Rollout.RUNNING, Rollout.FAILING) and unproven):
        return Rollout.FAILING if record.setbacks else Rollout.RUNNING
    return Rollout.WAITING if reason == HELD else Rollout.NONE


def requeue_at(record: Record) -> float | None:
    """None when the resync, or the cluster's turn to roll, is soon enough."""
    only_held = _reason(record, READY) == HELD and not record.status.unfinished
    return None if only_held or not _reason(record, READY) else record.status.requeue_at


def _reason(record: Record, kind: str) -> str | None:
    """Why a condition does not hold."""
    condition = record.status.conditions.get(kind)
    return condition.reason if condition and condition.status != "True" else None
