"""Whether the project has room for what is about to be created."""

from collections import Counter
from collections.abc import Collection, Iterator

from ...model.definition import CONTROL_PLANE, variable_of
from ...model.errors import Refusal, Rejected
from ...model.goal import PoolGoal
from ...model.options.openstack import OpenStackMachine
from ...model.ports import Ports
from ..ledger import Json
from ..together import together
from . import bastion, blueprint, floating, groups, references
from .api import BALANCER, FLOATING_IP, GROUP, NETWORK, ROUTER, SERVER, SERVER_GROUP, SUBNET, OpenStackRejected
from .attachments import server_group_name
from .project import Project

_MEMBERS = "members of one server group"
# Each service's own words for a limit and for its use.
_LIMITS = {
    "compute": {
        "instances": ("maxTotalInstances", "totalInstancesUsed"),
        "cores": ("maxTotalCores", "totalCoresUsed"),
        "ram": ("maxTotalRAMSize", "totalRAMUsed"),
        SERVER_GROUP.one: ("maxServerGroups", "totalServerGroupsUsed"),
        _MEMBERS: ("maxServerGroupMembers", ""),
    },
    "block-storage": {
        "volumes": ("maxTotalVolumes", "totalVolumesUsed"),
        "gigabytes": ("maxTotalVolumeGigabytes", "totalGigabytesUsed"),
    },
}


def check(project: Project, ports: Ports, pools: Collection[PoolGoal]) -> None:
    """Asks nothing when nothing is to be created."""
    base = _infrastructure(project, ports)
    needed = base + _peak(project, pools, any_rollout=False)
    if not needed:
        return
    later = base + _peak(project, pools, any_rollout=True)
    room = _room(project, needed | later)
    if short := list(_shortages(needed, room)):
        message = f"the project's quota is too small: {'; '.join(short)}. Raise it, free some, or ask for less"
        raise Refusal("QuotaExceeded", f"{message} (a rollout needs max_surge more machines than replicas)")
    if short := list(_shortages(later, room)):
        project.run.warn(f"the quota leaves no room for a rollout's surge: {'; '.join(short)}")


def _infrastructure(project: Project, ports: Ports) -> Counter[str]:
    options, name, needed = project.options, project.cluster.name, Counter[str]()
    if options.network.managed and not project.expects(NETWORK, name):
        routed = options.network.external and not options.network.router
        needed.update(kind.one for kind in (NETWORK, SUBNET, *([ROUTER] if routed else [])))
    roles = ["control-plane", "worker", *(["bastion"] if options.bastion.enabled else [])]
    if options.security_groups.managed and not all(project.expects(GROUP, f"{name}-{role}") for role in roles):
        for group, rules in groups.wanted_rules(project, ports).items():
            if not project.expects(GROUP, groups.name_for(project, group)):
                needed.update(security_group=1, security_group_rule=len(rules))
    for purpose, wanted in (
        (floating.ENDPOINT, options.api.floating_ip),
        (floating.BASTION, options.bastion.enabled and options.bastion.floating_ip),
    ):
        if wanted and not floating.brought_address(project, purpose) and not project.expects(FLOATING_IP, purpose):
            needed[FLOATING_IP.one] += 1
    if options.load_balancer.enabled and not project.expects(BALANCER):
        needed[BALANCER.one] += 1
    if options.bastion.enabled and not project.expects(SERVER, bastion.name_for(project)):
        needed += _cost(blueprint.for_bastion(project).flavor, options.bastion.machine, 1)
    return needed


def _peak(project: Project, pools: Collection[PoolGoal], *, any_rollout: bool) -> Counter[str]:
    """The control plane rolls first, and then all worker pools at once."""
    phases, server_groups = [Counter[str](), Counter[str]()], Counter[str]()
    for pool in pools:
        made = [each for each in project.run.record.machines.values() if each.pool == pool.name and each.requested_at]
        outdated = sum(each.spec != pool.spec and not each.leaving for each in made)
        surge = min(pool.max_surge, pool.replicas if any_rollout else outdated) if pool.rolls else 0
        settings = blueprint.settings_of(project, blueprint.pool_named(project, pool.name))
        for rolls_workers, phase in enumerate(phases):
            count = pool.replicas + (surge if rolls_workers == (pool.name != CONTROL_PLANE) else 0) - len(made)
            if count > 0 and (flavor := _flavor(project, pool)):
                phase += _cost(flavor, settings, count)
        policy = None if settings.server_group else settings.server_group_policy
        if policy and pool.replicas + surge > len(made):
            server_groups[SERVER_GROUP.one] += not project.expects(SERVER_GROUP, server_group_name(pool.name, policy))
            server_groups[_MEMBERS] = max(server_groups[_MEMBERS], pool.replicas + surge)
    return phases[0] | phases[1] | server_groups


def _flavor(project: Project, pool: PoolGoal) -> Json | None:
    """One that has been retired holds up only the machines that are about to be made from it."""
    try:
        return references.flavor(project, variable_of(pool.name), pool.spec["type"])
    except Rejected:
        return None


def _cost(flavor: Json, settings: OpenStackMachine, count: int) -> Counter[str]:
    sizes = [each.size for each in (settings.root_volume, *settings.volumes) if each]
    each = {"instances": 1, "cores": flavor["vcpus"], "ram": flavor["ram"], "port": 1 + len(settings.ports)}
    each |= {"volumes": len(sizes), "gigabytes": sum(sizes)}
    return +Counter({resource: amount * count for resource, amount in each.items()})


def _room(project: Project, wanted: Collection[str]) -> dict[str, int]:
    """What is left of each limited resource."""

    def look(service: str) -> dict[str, tuple[int, int]]:
        try:
            if service == "network":
                details = project.api.read(service, f"/quotas/{project.id}/details.json")["quota"]
                return {key: (each["limit"], each["used"] + each["reserved"]) for key, each in details.items()}
            if service == BALANCER.service:
                return {BALANCER.one: _balancers(project)}
            absolute = project.api.read(service, "/limits")["limits"]["absolute"]
        except OpenStackRejected:
            # A cloud may hide its quotas. It still enforces them.
            return {}
        return {key: (absolute[limit], absolute.get(used, 0)) for key, (limit, used) in _LIMITS[service].items()}

    services = ["network", *(service for service, limits in _LIMITS.items() if limits.keys() & set(wanted))]
    services += [BALANCER.service] if BALANCER.one in wanted else []
    found = together(look, [service for service in services if project.api.login.url_of(service)])
    return {key: limit - used for each in found for key, (limit, used) in each.items() if limit >= 0}


def _balancers(project: Project) -> tuple[int, int]:
    """Octavia tells the limit, but not the use."""
    limit = project.api.read(BALANCER.service, f"/lbaas/quotas/{project.id}")["quota"]["load_balancer"]
    return limit, len(project.api.listing(BALANCER, project_id=project.id)) if limit >= 0 else 0


def _shortages(needed: Counter[str], room: dict[str, int]) -> Iterator[str]:
    for resource, amount in needed.items():
        if amount > room.get(resource, amount):
            yield f"{resource}: {amount} needed, room for {max(room[resource], 0)}"
