"""Steps that every kind of pool takes in the same way."""

from dataclasses import replace

from ..model.definition import variable_of
from ..model.goal import Goal, PoolGoal
from ..model.observation import Machine, Observation
from .health import back_off
from .outdated import due_for_rollout
from .placement import zones_for
from .steps import Balance, Create, Launch, Mark, Step, Wait


def creations(count: int, pool: PoolGoal, goal: Goal, seen: Observation) -> list[Step]:
    if count <= 0:
        return []
    if delay := back_off(goal.pools[pool.name], seen):
        return [delay]
    staying = [machine for machine in seen.pool(pool.name) if not machine.leaving]
    outdated = due_for_rollout(staying, goal, seen.now)
    short = f"{variable_of(pool.name)}.replicas is {pool.replicas}"
    return [
        Create(pool.name, zone, pool.spec, short if len(staying) + index < pool.replicas else "for the rollout")
        for index, zone in enumerate(zones_for(count, pool, staying, outdated))
    ]


def launches(machines: list[Machine]) -> list[Step]:
    """Servers that are on record and were never seen. One that was seen and is lost is never made again."""
    return [
        Launch(machine)
        for machine in machines
        if not (machine.server or machine.vanished or machine.leaving or machine.node or machine.member)
    ]


def balancing(wanted: list[Machine], seen: Observation) -> list[Step]:
    wanted = [machine for machine in wanted if machine.server and machine.server.state != "deleting"]
    if seen.balanced is None or not wanted or seen.balanced == {machine.name for machine in wanted}:
        return []
    return [Balance(tuple(wanted))]


def markings(machines: list[Machine], pool: PoolGoal) -> list[Step]:
    steps: list[Step] = []
    wanted = vars(pool.marks)
    for machine in machines:
        if machine.node is None or machine.leaving:
            continue
        actual, ours = vars(machine.node.marks), vars(machine.record.marks)
        if actual == ours == wanted:
            continue
        if fields := tuple(field for field in wanted if _differs(actual[field], ours[field], wanted[field])):
            steps.append(Mark(machine, pool.marks, fields))
    return steps


def _differs(actual: dict[str, str], ours: dict[str, str], wanted: dict[str, str]) -> bool:
    return bool(ours.keys() - wanted.keys()) or not wanted.items() <= actual.items()


def api_wait(seen: Observation, patience: float) -> Wait:
    message = (
        f"the Kubernetes API does not answer ({seen.api_error}), so nothing is deleted; "
        "if most control-plane machines are down, etcd has no quorum until they are back. "
        "If they are lost for good, run the restore playbook"
    )
    return Wait("ApiUnreachable", message, patience)


def held_at(version: str, pool: PoolGoal) -> PoolGoal:
    return replace(pool, spec={**pool.spec, "version": version})
