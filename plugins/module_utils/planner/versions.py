"""Kubernetes' version skew rules."""

from ..model.definition import variable_of
from ..model.errors import Refusal
from ..model.goal import Goal
from ..model.record import Record
from ..model.version import Version

_KUBELET_LAG = 3


def running_versions(record: Record, *, control_plane: bool) -> dict[str, Version]:
    return {
        machine.name: Version.parse(machine.spec["version"])
        for machine in record.machines.values()
        if machine.control_plane == control_plane and machine.joined_at is not None
    }


def check_versions(goal: Goal, record: Record) -> None:
    wanted = goal.control_plane.version
    if wanted.minor < record.newest_minor:
        raise Refusal(
            "VersionDowngrade",
            f"slipway_version {wanted} is a minor downgrade: a control-plane machine has already run "
            f"v1.{record.newest_minor}, which may have rewritten stored objects. Stay on v1.{record.newest_minor}",
        )
    oldest = min(running_versions(record, control_plane=True).values(), default=wanted)
    if wanted.minor > oldest.minor + 1:
        raise Refusal(
            "VersionSkipped",
            f"slipway_version {wanted} skips a minor version: the control plane runs {oldest}. "
            f"Upgrade to v1.{oldest.minor + 1} first",
        )
    for pool in goal.workers:
        if not wanted.minor - _KUBELET_LAG <= pool.version.minor <= wanted.minor:
            raise Refusal(
                "VersionSkew",
                f"{variable_of(pool.name)}.version {pool.version} does not fit slipway_version {wanted}: "
                f"choose one from v1.{wanted.minor - _KUBELET_LAG} to v1.{wanted.minor}",
            )
    for name, version in running_versions(record, control_plane=False).items():
        if version.minor < wanted.minor - _KUBELET_LAG:
            raise Refusal(
                "VersionSkew",
                f"slipway_version {wanted} would leave {name} ({version}) more than {_KUBELET_LAG} minor versions "
                "behind. Upgrade its pool first",
            )
