"""Create, upgrade and destroy of 3 + 10 machines on a slow Hetzner, beside the least time that its latencies allow."""

import re
import time
from collections.abc import Iterator
from datetime import datetime

from sandbox import journal
from sandbox.latency import PROFILES

from .clusters import Site, example, site
from .measure import Figure, faster, line, row

_MEMBERS, _WORKERS, _SURGE = 3, 10, 5
_PROFILE = PROFILES["typical"]


def rows() -> Iterator[str]:
    with site("fast", "typical") as box:
        box.define(demo=example("hetzner-rke2", _MEMBERS, replicas=_WORKERS, max_surge=_SURGE))
        started = time.time()
        create = box.play("apply")
        orders = [each for each in journal.read(box.folder) if each["method"] == "POST" and "/servers" in each["path"]]
        upgrade = box.play("apply", "-e", "slipway_version=v1.34.4")
        destroy = box.play("destroy", "-e", "slipway_confirm=demo")
        member_start, worker_start = _quickest_start(box, "control-plane"), _quickest_start(box, "general")

    server = _call("create_server", "attach_to_network", "start_server") + _PROFILE.boot
    deletion = _call("delete_server")
    # A server needs the IDs of the network and the firewall, and the load balancer's address, but no action's end.
    infrastructure = 2 * _PROFILE.request
    # The founder starts, and then all others do.
    least_create = infrastructure + server + 2 * member_start
    member = server + member_start + _call("add_target") + _call("remove_target") + deletion
    least_upgrade = _MEMBERS * member + _WORKERS / _SURGE * (server + worker_start + deletion)
    # Upstream makes its workers while the second server comes up, so they add nothing.
    upstream = infrastructure + _MEMBERS * (server + member_start)

    starts = f"a control plane starts in {member_start:.1f} s, a kubelet in {worker_start:.1f} s"
    yield row("Create, 3 + 10 machines", create, f"critical path ({starts})", Figure(least_create))
    yield line(
        "Of that, until the first server is ordered", Figure(orders[0]["time"] - started), Figure(infrastructure), ""
    )
    yield faster("The same create", create, "upstream RKE2's order, calculated", Figure(upstream))
    yield row(f"Upgrade, {_SURGE} workers at a time", upgrade, "critical path", Figure(least_upgrade))
    yield row("Destroy", destroy, "critical path", Figure(deletion + _PROFILE.request))


def _call(*actions: str) -> float:
    return _PROFILE.request + sum(map(_PROFILE.duration, actions))


def _quickest_start(box: Site, pool: str) -> float:
    """From the end of the boot to a Node. Real programs take this time, so the profile cannot state it."""

    def moment(log: str, event: str) -> datetime:
        return datetime.strptime(re.findall(rf"(?m)^(\S+) {event}", log)[0], "%H:%M:%S.%f")

    logs = [path.read_text() for path in box.folder.glob(f"machines/demo-{pool}-*/log")]
    spans = [moment(log, "kubelet: registered") - moment(log, "machine: powered on") for log in logs]
    # The logs have no dates, so a span over midnight comes out a day short.
    return min(span.total_seconds() % 86400 for span in spans) - _PROFILE.boot
