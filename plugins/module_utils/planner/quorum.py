"""Whether etcd can afford a change, judged on its own member list as it would be afterwards."""

from ..model.observation import Member, Observation
from .steps import Wait


def has_majority(healthy: int, voters: int) -> bool:
    return healthy > voters // 2


def healthy_voters(seen: Observation, without: Member | None = None) -> int:
    return sum(voter.fault is None for voter in seen.voters if voter != without)


def removal_obstacle(member: Member, seen: Observation) -> Wait | None:
    if member.learner:
        return None
    name = member.node_name or member.id
    outside = [each for each in seen.control_plane if not (each.joined or each.member)]
    joining = [each.name for each in outside if each.server or each.may_turn_up(seen.now)]
    joining += [each.node_name or each.id for each in seen.members or () if each.learner]
    if joining:
        return Wait("JoinPending", f"member {name} stays until {joining[0]} has joined or is gone")
    remaining, healthy = len(seen.voters) - 1, healthy_voters(seen, without=member)
    if not has_majority(healthy, remaining):
        message = f"without {name}, only {healthy} of {remaining} etcd members would be healthy, which is no quorum"
        return Wait("QuorumAtRisk", message)
    if member.fault is None and healthy < remaining:
        return Wait("QuorumAtRisk", f"the healthy member {name} stays while another one is unhealthy")
    return None


def addition_obstacle(seen: Observation) -> Wait | None:
    """etcd itself takes no new member while one is unreachable or still learning."""
    for member in seen.members or ():
        if member.fault or member.learner:
            trouble = "is still a learner" if member.learner else member.fault
            return Wait("EtcdUnhealthy", f"no member is added while {member.node_name or member.id} {trouble}")
    return None
