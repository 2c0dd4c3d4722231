"""From a definition to a goal."""

from ..model.definition import CONTROL_PLANE, Definition, variable_of
from ..model.digest import digest
from ..model.errors import InvalidDefinition
from ..model.goal import Goal, PoolGoal
from ..model.options.base import suggestion
from ..model.options.pool import Pool, count_of
from ..model.protocols import Cloud, Distribution
from ..model.record import Marks, Record
from ..model.version import Version

_CONTROL_PLANE_TAINT = "node-role.kubernetes.io/control-plane:NoSchedule"


def goal_of(definition: Definition, record: Record, cloud: Cloud, distribution: Distribution) -> Goal:
    has_workers = any(pool.replicas for pool in definition.workers.values()) or any(
        machine.pool not in definition.pools for machine in record.machines.values()
    )
    pools = {}
    for name, pool in definition.pools.items():
        control_plane = name == CONTROL_PLANE
        version = Version.parse(definition.version if control_plane else pool.version or definition.version)
        settings = cloud.machine_settings(pool) | distribution.machine_settings(pool, control_plane=control_plane)
        surge = count_of(pool.max_surge, pool.replicas, round_up=True)
        unavailable = min(count_of(pool.max_unavailable, pool.replicas), pool.replicas)
        pools[name] = PoolGoal(
            name=name,
            replicas=pool.replicas,
            zones=_zones(name, pool, cloud),
            spec={
                "version": str(distribution.release(version)),
                "type": pool.type,
                "image": pool.image,
                **{field: digest(record.uid, value) for field, value in settings.items()},
            },
            max_surge=min(surge, 1) if control_plane else surge,
            max_unavailable=unavailable if surge or unavailable else 1,
            rolls=pool.strategy == "RollingUpdate",
            drain_timeout=pool.drain_timeout,
            rollout_after=pool.rollout_after.timestamp() if pool.rollout_after else None,
            marks=_marks(pool, reserved=control_plane and has_workers),
            replace=frozenset(definition.replace),
            remove_first=frozenset(definition.remove_first),
        )
    lifetime, by_address = distribution.certificate_lifetime, distribution.joins_by_address
    return Goal(pools, definition.health, lifetime, by_address, definition.hold_rollouts)


def _zones(name: str, pool: Pool, cloud: Cloud) -> tuple[str, ...]:
    for zone in pool.zones:
        if zone not in cloud.zones:
            advice = suggestion(zone, cloud.zones)
            raise InvalidDefinition(f"{variable_of(name)}.zones: {zone!r} is not one of the cluster's; {advice}")
    preferred = cloud.environment.control_plane_zones if name == CONTROL_PLANE else ()
    return tuple(dict.fromkeys(pool.zones or preferred or cloud.zones))


def _marks(pool: Pool, *, reserved: bool) -> Marks:
    taints = {_CONTROL_PLANE_TAINT: ""} if reserved else {}
    taints |= {f"{taint.key}:{taint.effect}": taint.value for taint in pool.taints}
    return Marks(labels=pool.labels, annotations=pool.annotations, taints=taints)
