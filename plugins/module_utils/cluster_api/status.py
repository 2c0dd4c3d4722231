"""A cluster's record, as the status of its objects. No I/O."""

from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_address
from typing import NamedTuple

from ..lifecycle.status import READY, UP_TO_DATE
from ..model.clock import timestamp
from ..model.definition import CONTROL_PLANE
from ..model.options.pool import count_of
from ..model.record import MachineRecord, Record, Status
from ..model.version import Version
from ..workload.api import Json
from .objects import CLUSTER_LABEL, GROUP, is_deleted, key_of
from .translation import Translation

_OF_CONTROL_PLANE = (
    "Initialized",
    "CertificatesAvailable",
    "Available",
    "EtcdClusterHealthy",
    "ControlPlaneComponentsHealthy",
)
_OF_MACHINES = (READY, UP_TO_DATE, "MachinesReady", "Resized", "AddonsReady", *_OF_CONTROL_PLANE)
_OF_WORKLOAD = ("TargetClusterReady", "TargetClusterSecretReady")
_LONGEST_MESSAGE = 10000


class Verdict(NamedTuple):
    holds: bool | None
    reason: str = ""
    message: str = ""


def is_modern(each: Json) -> bool:
    """Whether it follows the v1beta2 contract."""
    return bool(each["apiVersion"].endswith("/v1beta2") or each["kind"] == "StackitCluster")


def pool_labels(cluster: str, pool: str, owner: Json | None) -> dict[str, str]:
    if pool == CONTROL_PLANE:
        return {CLUSTER_LABEL: cluster, f"{GROUP}/control-plane": ""}
    return {CLUSTER_LABEL: cluster, f"{GROUP}/deployment-name": key_of(owner)[2] if owner else pool}


@dataclass(frozen=True)
class Report:
    translation: Translation
    record: Record | None
    ready: Verdict
    current: bool
    """Whether the record is that of a run which knew the objects as they are now."""
    now: float

    @property
    def _status(self) -> Status:
        return self.record.status if self.record else Status()

    @property
    def _founded(self) -> bool:
        return self.record is not None and self.record.founded_at is not None

    @property
    def _provisioned(self) -> bool:
        return self.record is not None and self.record.endpoint is not None

    def of_cluster(self, each: Json) -> Json:
        workers = [pool for pool in self.translation.pools if pool != CONTROL_PLANE]
        available = {
            "ControlPlaneAvailable": self._recorded("Available"),
            "WorkersAvailable": Verdict(all(map(self._is_available, workers))),
        }
        conditions = {
            READY: self.ready,
            "Available": Verdict(all(one.holds for one in available.values()) and not is_deleted(each)),
            "InfrastructureReady": self._infrastructure_ready(),
            "ControlPlaneInitialized": Verdict(self._founded),
            **available,
            "RollingOut": Verdict(self._recorded(UP_TO_DATE).holds is False),
            "Deleting": Verdict(is_deleted(each)),
        }
        phase = "Deleting" if is_deleted(each) else "Provisioned" if self._provisioned else "Provisioning"
        status = self._common(each, conditions) | {"phase": phase} | self._failure_domains(each)
        if not is_modern(each):
            return (
                status
                | {"infrastructureReady": self._provisioned, "controlPlaneReady": self._founded}
                | self._failure()
            )
        return status | {
            "initialization": {
                "infrastructureProvisioned": self._provisioned,
                "controlPlaneInitialized": self._founded,
            },
            "controlPlane": self._counts([CONTROL_PLANE]) | {"desiredReplicas": self._desired([CONTROL_PLANE])},
            "workers": self._counts(workers) | {"desiredReplicas": self._desired(workers)},
        }

    def of_infrastructure(self, each: Json) -> Json:
        own = {kind: self._recorded(kind) for kind in self._status.conditions if kind not in _OF_MACHINES}
        status = self._common(each, {READY: self._infrastructure_ready(), **own}) | self._failure_domains(each)
        del status["observedGeneration"]
        kind, facts = each["kind"], self._status.infrastructure
        if not is_modern(each) or kind == "StackitCluster":
            status["ready"] = self._provisioned
        if is_modern(each) or (kind == "OpenStackCluster" and each["apiVersion"].endswith("v1beta1")):
            status["initialization"] = {"provisioned": self._provisioned}
        if kind == "OpenStackCluster" and not is_modern(each):
            status |= self._failure()
        if each["apiVersion"].endswith("v1alpha7"):
            del status["conditions"]
        if (bastion := facts.get("bastion", {})).get("id"):
            names = ("id", "floatingIP") if kind == "OpenStackCluster" else ("serverID", "publicIP")
            status["bastion"] = dict(zip(names, (bastion["id"], bastion["address"]), strict=True))
        if kind == "HetznerCluster":
            if (balancer := facts.get("load_balancer", {})).get("id"):
                status["controlPlaneLoadBalancer"] = {"id": balancer["id"], "ipv4": balancer["address"]}
            if network := facts.get("network", {}).get("id"):
                status["networkStatus"] = {"id": network}
        return status

    def of_pool(self, pool: str, each: Json) -> Json:
        counts, desired = self._counts([pool]), self._desired([pool])
        conditions = {
            READY: Verdict(True) if self.current and set(counts.values()) == {desired} else self._unfinished(),
            "MachinesReady": Verdict(counts["readyReplicas"] == counts["replicas"]),
            "MachinesUpToDate": Verdict(counts["upToDateReplicas"] == counts["replicas"] if self.current else None),
            "ScalingUp": Verdict(counts["replicas"] < desired),
            "ScalingDown": Verdict(counts["replicas"] > desired),
            "Available": Verdict(self._is_available(pool)),
        }
        if pool == CONTROL_PLANE:
            conditions |= {kind: self._recorded(kind) for kind in _OF_CONTROL_PLANE if kind in self._status.conditions}
        status = self._common(each, conditions) | counts
        if not is_modern(each):
            status["unavailableReplicas"] = counts["replicas"] - counts["readyReplicas"]
            status["updatedReplicas"] = status.pop("upToDateReplicas")
        if each["kind"] != "RKE2ControlPlane":
            labels = pool_labels(self.translation.name, pool, each)
            status["selector"] = ",".join(f"{key}={value}" if value else key for key, value in labels.items())
        if pool == CONTROL_PLANE:
            return self._of_control_plane(each, status)
        gap = desired - counts["replicas"]
        return status | {"phase": "ScalingUp" if gap > 0 else "ScalingDown" if gap else "Running"}

    def _of_control_plane(self, each: Json, status: Json) -> Json:
        machines = self._machines(CONTROL_PLANE)
        if versions := [machine.spec["version"] for machine in machines if machine.joined_at]:
            status["version"] = min(versions, key=Version.parse)
        if is_modern(each):
            status["initialization"] = {"controlPlaneInitialized": self._founded}
        else:
            status |= {"initialized": self._founded, "ready": status.pop("availableReplicas") > 0} | self._failure()
        if each["kind"] == "TalosControlPlane":
            del status["updatedReplicas"]
            status["bootstrapped"] = self._founded
        elif addresses := self._registration_addresses(machines):
            status["availableServerIPs"] = addresses
        return status

    def of_health_check(self, each: Json) -> Json:
        """It counts every machine, as `slipway_health` holds for all."""
        counts = self._counts(self.translation.pools)
        return self._common(each, {}) | {
            "expectedMachines": counts["replicas"],
            "currentHealthy": counts["readyReplicas"],
        }

    def of_machine(self, machine: MachineRecord, each: Json) -> Json:
        deleting, made = machine.leaving is not None or is_deleted(each), machine.server_id is not None
        ready = Verdict(
            _serves(machine), "Deleting" if machine.leaving else "", machine.leaving.why if machine.leaving else ""
        )
        phase = (
            "Deleting" if deleting else "Running" if machine.joined_at else "Provisioned" if made else "Provisioning"
        )
        addresses = [
            {"type": "ExternalIP" if ip_address(address).is_global else "InternalIP", "address": address}
            for address in machine.addresses
        ]
        status = self._common(each, {READY: ready}) | {"phase": phase}
        status["addresses"] = [{"type": "Hostname", "address": machine.name}, *addresses]
        if machine.joined_at:
            status["nodeRef"] = {"name": machine.name}
        if is_modern(each):
            return status | {"initialization": {"bootstrapDataSecretCreated": True, "infrastructureProvisioned": made}}
        return status | {"bootstrapReady": True, "infrastructureReady": made}

    def _common(self, each: Json, conditions: dict[str, Verdict]) -> Json:
        generation = each["metadata"]["generation"]
        earlier = {one["type"]: one for one in (each.get("status") or {}).get("conditions") or []}
        paused = Verdict(bool(self.translation.variables.get("slipway_paused")))
        made = []
        for kind, verdict in (conditions | {"Paused": paused}).items():
            holds, before = "Unknown" if verdict.holds is None else str(verdict.holds), earlier.get(kind, {})
            made.append(
                {
                    "type": kind,
                    "status": holds,
                    "reason": verdict.reason or {"True": kind, "False": f"Not{kind}"}.get(holds, "NotObserved"),
                    "lastTransitionTime": (before.get("status") == holds and before.get("lastTransitionTime"))
                    or timestamp(self.now),
                    **({"message": verdict.message[:_LONGEST_MESSAGE]} if verdict.message or is_modern(each) else {}),
                    **({"observedGeneration": generation} if is_modern(each) else {}),
                }
            )
        return {"observedGeneration": generation, "conditions": made}

    def _recorded(self, kind: str) -> Verdict:
        return verdict_on(self.record, kind)

    def _unfinished(self) -> Verdict:
        return Verdict(False) if self.ready.holds else self.ready

    def _infrastructure_ready(self) -> Verdict:
        own = [self._recorded(kind) for kind in self._status.conditions if kind not in (*_OF_MACHINES, *_OF_WORKLOAD)]
        return next(
            (each for each in own if not each.holds), Verdict(True) if self._provisioned else self._unfinished()
        )

    def _failure(self) -> Json:
        if self.ready.reason != "InvalidDefinition":
            return {}
        return {"failureReason": "InvalidConfiguration", "failureMessage": self.ready.message[:_LONGEST_MESSAGE]}

    def _failure_domains(self, each: Json) -> Json:
        zones = self._status.zones
        domains = {
            zone: {"controlPlane": zone in zones.get(CONTROL_PLANE, ())}
            for zone in sorted({zone for some in zones.values() for zone in some if is_real_zone(zone)})
        }
        listed = [{"name": zone, **facts} for zone, facts in domains.items()]
        return {"failureDomains": listed if is_modern(each) else domains} if domains else {}

    def _definition(self, pool: str) -> Json:
        variables = self.translation.variables
        pools = {CONTROL_PLANE: variables.get("slipway_control_plane"), **variables.get("slipway_workers", {})}
        return pools.get(pool) or {}

    def _desired(self, pools: Iterable[str]) -> int:
        wanted = [self._definition(pool).get("replicas", len(self._machines(pool))) for pool in pools]
        return sum(int(each) for each in wanted if str(each).isdecimal())

    def _machines(self, pool: str) -> list[MachineRecord]:
        return [each for each in self.record.machines.values() if each.pool == pool] if self.record else []

    def _counts(self, pools: Iterable[str]) -> dict[str, int]:
        machines = {pool: self._machines(pool) for pool in pools}
        seen = [(len(some), self._status.replicas.get(pool, {})) for pool, some in machines.items()]
        # The counts are those of the last observation, and machines may have gone since.
        ready, updated = (sum(min(counts.get(key, 0), most) for most, counts in seen) for key in ("ready", "updated"))
        replicas = sum(most for most, _ in seen)
        return {"replicas": replicas, "readyReplicas": ready, "availableReplicas": ready, "upToDateReplicas": updated}

    def _is_available(self, pool: str) -> bool:
        desired, spare = self._desired([pool]), str(self._definition(pool).get("max_unavailable", 0))
        allowed = count_of(spare, desired) if spare.removesuffix("%").isdecimal() else 0
        return self._counts([pool])["readyReplicas"] >= desired - allowed

    def _registration_addresses(self, machines: list[MachineRecord]) -> list[str]:
        settings = self.translation.variables.get("slipway_rke2", {})
        if settings.get("registration_method") not in (None, "control-plane-endpoint", "address"):
            return sorted(each.addresses[0] for each in machines if _serves(each) and each.addresses)
        endpoint = self.record and self.record.endpoint
        return [settings.get("registration_address") or endpoint[0]] if endpoint and self._founded else []


def verdict_on(record: Record | None, kind: str) -> Verdict:
    if not (condition := record and record.status.conditions.get(kind)):
        return Verdict(None)
    return Verdict({"True": True, "False": False}.get(condition.status), condition.reason, condition.message)


def is_real_zone(zone: str) -> bool:
    """A cloud that is left to choose has a stand-in, in brackets."""
    return not zone.startswith("(")


def _serves(machine: MachineRecord) -> bool:
    return machine.ready_at is not None and not machine.suspected and not machine.leaving
