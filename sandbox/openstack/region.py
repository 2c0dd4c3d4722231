"""What the services of the region share: its rows, quotas and background work."""

import asyncio
import inspect
import logging
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from sandbox import faults
from sandbox.fabric import Cloud
from sandbox.latency import PROFILES
from sandbox.openstack.errors import Json, not_found
from sandbox.simulator import Facilities

log = logging.getLogger(__name__)

CLOUD = "openstack"
REGION = "RegionOne"
ZONES = ("az1", "az2", "az3")
OPERATOR = "0" * 32
"""The project of what the cloud itself provides."""

QUOTAS: dict[faults.LimitedResource, int] = {
    "instances": 30,
    "cores": 120,
    "ram": 245760,
    "server_groups": 10,
    "server_group_members": 10,
    "volumes": 60,
    "gigabytes": 5000,
    "network": 100,
    "subnet": 100,
    "port": 500,
    "router": 10,
    "floatingip": 50,
    "security_group": 10,
    "security_group_rule": 100,
    "loadbalancer": -1,
}


def new_id() -> str:
    return str(uuid.uuid4())


def now(suffix: str = "Z") -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S") + suffix


def visible(row: Json) -> Json:
    """A row is its resource's JSON, plus keys with a leading underscore that no reply shows."""
    return {key: value for key, value in row.items() if not key.startswith("_")}


class Region:
    def __init__(self, facilities: Facilities, cloud: Cloud, on_change: Callable[[], None]) -> None:
        self.facilities = facilities
        self.cloud = cloud
        self.on_change = on_change
        self.latency = PROFILES[facilities.settings.latency]
        self.tables: defaultdict[str, dict[str, Json]] = defaultdict(dict)
        self.work: set[asyncio.Task[None]] = set()

    def rows(self, kind: str, **wanted: object) -> list[Json]:
        return [row for row in self.tables[kind].values() if all(row[key] == value for key, value in wanted.items())]

    def remove(self, kind: str, *rows: Json) -> None:
        for row in rows:
            self.tables[kind].pop(row["id"], None)

    def quota(self, resource: faults.LimitedResource) -> int:
        standing = self.facilities.faults.standing
        limits = [fault.value for fault in standing(CLOUD, faults.Limit) if fault.resource == resource]
        if resource == "instances":
            limits += [fault.servers for fault in standing(CLOUD, faults.Quota)]
        return limits[-1] if limits else QUOTAS[resource]

    def exceeds(self, resource: faults.LimitedResource, amount: int) -> bool:
        return 0 <= self.quota(resource) < amount

    def later(self, step: str, effect: Callable[[], object]) -> None:
        """Runs `effect`, which may be a coroutine function, once that step has taken its time."""

        async def run() -> None:
            await asyncio.sleep(self.latency.duration(step))
            try:
                if inspect.isawaitable(outcome := effect()):
                    await outcome
                self.on_change()
            except Exception:
                log.exception("%s failed inside the sandbox", step)

        task = asyncio.create_task(run())
        self.work.add(task)
        task.add_done_callback(self.work.discard)


@dataclass(frozen=True)
class Project:
    """The region as one project sees it."""

    region: Region
    id: str

    def owned(self, kind: str, **wanted: object) -> list[Json]:
        return self.region.rows(kind, project_id=self.id, **wanted)

    def rows(self, kind: str, **wanted: object) -> list[Json]:
        return [row for row in self.region.rows(kind, **wanted) if self._sees(row)]

    def find(self, kind: str, identifier: object) -> Json | None:
        row = self.region.tables[kind].get(str(identifier))
        return row if row and self._sees(row) else None

    def get(self, kind: str, identifier: object) -> Json:
        if row := self.find(kind, identifier):
            return row
        raise not_found(kind, identifier)

    def add(self, kind: str, fields: Json) -> Json:
        row = {"id": new_id(), **fields, "project_id": self.id}
        self.region.tables[kind][row["id"]] = row
        return row

    def _sees(self, row: Json) -> bool:
        return bool(row["project_id"] == self.id or row.get("_public"))
