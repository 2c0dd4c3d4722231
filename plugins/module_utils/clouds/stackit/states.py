"""What each of a server's states means for its machine."""

from typing import Literal, NamedTuple

from .api import Json


class State(NamedTuple):
    summary: Literal["running", "busy", "stopped", "failed", "deleting"]
    reason: str
    lasting: bool = False
    """Whether it is trouble that will not pass by itself."""


_BUSY = "BACKING-UP MIGRATING REBOOT REBOOTING REBUILD REBUILDING RESIZING RESTORING SNAPSHOTTING UPDATING"
_BY_STATUS = {
    "ACTIVE": State("running", "InstanceReady"),
    **dict.fromkeys(("CREATING", "STARTING"), State("busy", "InstanceStarting")),
    "STOPPING": State("busy", "InstanceStopping"),
    "DEALLOCATING": State("busy", "InstanceDeallocating"),
    **dict.fromkeys(_BUSY.split(), State("busy", "InstanceBusy")),
    "RESCUING": State("busy", "InstanceEnteringRescue"),
    "UNRESCUING": State("busy", "InstanceLeavingRescue"),
    **dict.fromkeys(("DELETING", "DELETED"), State("deleting", "InstanceDeleting")),
    "ERROR": State("failed", "InstanceFailed", lasting=True),
    "INACTIVE": State("stopped", "InstanceStopped", lasting=True),
    "DEALLOCATED": State("stopped", "InstanceDeallocated", lasting=True),
    # Starting it would not help, and someone may be working on it. Its Node decides whether it is replaced.
    "PAUSED": State("busy", "InstancePaused", lasting=True),
    "RESCUE": State("busy", "InstanceInRescue", lasting=True),
}
_BY_POWER_STATUS = {
    "CRASHED": State("failed", "InstanceCrashed", lasting=True),
    "ERROR": State("failed", "InstancePowerError", lasting=True),
}
_UNKNOWN = State("busy", "InstanceNotActive")


def state_of(server: Json) -> State:
    state = _BY_STATUS.get(server.get("status", ""), _UNKNOWN)
    return _BY_POWER_STATUS.get(server.get("powerStatus", ""), state) if state.summary == "running" else state


def describe(server: Json) -> str:
    power = f", power {server['powerStatus']}" if server.get("powerStatus") in _BY_POWER_STATUS else ""
    why = f": {server['errorMessage']}" if server.get("errorMessage") else ""
    return f"{server.get('status') or 'no status'}{power}{why}"
