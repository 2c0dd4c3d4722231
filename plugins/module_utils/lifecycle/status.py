"""Conditions and replica counts."""

from ..model.goal import Goal
from ..model.observation import Machine, Observation
from ..model.run import Run
from ..planner.health import ailment, available
from ..planner.outdated import differences
from ..planner.quorum import has_majority, healthy_voters

READY = "Ready"
UP_TO_DATE = "MachinesSpecUpToDate"
ROLLING = "RollingUpdateInProgress"
HELD = "RolloutHeld"


def note_status(run: Run, goal: Goal, seen: Observation, *, etcd: bool) -> None:
    """Everything is worked out afresh, so that nothing stays true because it once was."""
    founded, reachable = seen.founded_at is not None, seen.api_error is None
    declared = [each for each in seen.machines if each.record.pool in goal.pools]
    outdated = {each.name: ", ".join(found) for each in declared if (found := differences(each, goal, seen.now))}
    run.record.status.replicas = {
        pool.name: _counts(pool.replicas, seen.pool(pool.name), outdated, seen) for pool in goal.pools.values()
    }
    _set(run, "Initialized", "NotFounded", [] if founded else ["the first machine's API has not answered yet"])
    _set(
        run,
        "CertificatesAvailable",
        "NotGenerated",
        [] if run.record.keys else ["they are made with the first machine"],
    )
    _set(run, "TargetClusterReady", "ApiUnreachable", [seen.api_error] if seen.api_error else [])
    rolling = [
        f"{each.name}: {outdated[each.name]}"
        for each in declared
        if each.name in outdated and ((pool := goal.pools[each.record.pool]).rolls or each.name in pool.replace)
    ]
    _set(run, UP_TO_DATE, HELD if goal.holds_rollouts else ROLLING, rolling)
    run.record.status.machine_certificate_lifetime = goal.certificate_lifetime
    run.record.status.zones = {pool.name: list(pool.zones) for pool in goal.pools.values()}
    _note_size(run)
    if reachable:
        troubles = [
            f"{each.name}: {ailment(each, seen) or 'takes no pods'}" for each in declared if not available(each, seen)
        ]
        _set(run, "MachinesReady", "MachinesNotReady", troubles)
    else:
        run.set_condition("MachinesReady", None, "ApiUnreachable")
    if etcd:
        _note_etcd(run, seen)


def summarise(run: Run) -> list[str]:
    """Set the Ready condition from all the others, and return what speaks against it."""
    status = run.record.status
    against = {kind: each for kind, each in status.conditions.items() if kind != READY and each.status != "True"}
    waits = [f"{step}: {message}" for step, messages in status.unfinished.items() for message in messages]
    problems = waits or [f"{kind}: {each.message or each.reason}" for kind, each in against.items()]
    if "Initialized" not in status.conditions:
        problems = problems or ["no machine has been made yet"]
    reason = next((each.reason for each in against.values()), "Unfinished")
    run.set_condition(READY, not problems, reason if problems else "", "; ".join(problems))
    return problems


def _counts(desired: int, machines: list[Machine], outdated: dict[str, str], seen: Observation) -> dict[str, int]:
    ready = sum(available(each, seen) for each in machines)
    return {
        "desired": desired,
        "replicas": len(machines),
        "ready": ready,
        "updated": sum(each.name not in outdated for each in machines),
        "unavailable": len(machines) - ready,
    }


def _note_size(run: Run) -> None:
    off = {
        pool: counts for pool, counts in run.record.status.replicas.items() if counts["replicas"] != counts["desired"]
    }
    growing = any(counts["replicas"] < counts["desired"] for counts in off.values())
    sizes = [f"{pool} has {counts['replicas']} of {counts['desired']}" for pool, counts in off.items()]
    _set(run, "Resized", "ScalingUp" if growing else "ScalingDown", sizes)


def _note_etcd(run: Run, seen: Observation) -> None:
    if seen.members is None:
        for kind in ("Available", "EtcdClusterHealthy"):
            run.set_condition(kind, None, "EtcdUnreachable", seen.etcd_error or seen.api_error or "")
        return
    healthy, voters = healthy_voters(seen), len(seen.voters)
    _set(
        run,
        "Available",
        "NoQuorum",
        [] if has_majority(healthy, voters) else [f"{healthy} of {voters} members are healthy"],
    )
    troubles = [
        f"{each.node_name or each.id} {'is a learner' if each.learner else each.fault}"
        for each in seen.members
        if each.fault or each.learner
    ]
    _set(run, "EtcdClusterHealthy", "EtcdUnhealthy", troubles)
    if any(each.failing_services is not None for each in seen.members):
        failing = [f"{each.node_name}: {service}" for each in seen.members for service in each.failing_services or ()]
        _set(run, "ControlPlaneComponentsHealthy", "ServicesUnhealthy", failing)


def _set(run: Run, kind: str, reason: str, problems: list[str]) -> None:
    shown = problems[:5] + ([f"and {len(problems) - 5} more"] if len(problems) > 5 else [])
    run.set_condition(kind, not problems, reason if problems else "", "; ".join(shown))
