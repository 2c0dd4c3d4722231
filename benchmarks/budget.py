"""What 100 machines on a slow Hetzner take of the project's hourly requests."""

from collections.abc import Iterator

from sandbox import journal
from sandbox.hetzner.rate_limit import LIMIT

from .clusters import example, site
from .measure import line


def rows() -> Iterator[str]:
    with site("slow", "typical") as box:
        # A network holds 100 servers, which leaves no room for a surge.
        definition = example("hetzner-rke2", replicas=97, max_unavailable="50%")
        box.define(demo=definition | {"slipway_pool_defaults": {"max_surge": 0}})
        create = box.play("apply")
        upgrade = box.play("apply", "-e", "slipway_version=v1.34.4")
        sent = journal.read(box.folder)[int(create.requests) :]

    both = create.requests + upgrade.requests
    work = "Hetzner: create 100 machines, then upgrade half the workers at a time"
    yield line(
        work, f"{create.requests:.0f} + {upgrade.requests:.0f} requests", f"{LIMIT} an hour", f"{both / LIMIT:.0%}"
    )

    # The control plane rolls one machine at a time, as a pool does by default.
    orders = [
        index for index, each in enumerate(sent) if each["method"] == "POST" and each["path"].endswith("/servers")
    ]
    hourly = (orders[2] - orders[0]) / (sent[orders[2]]["time"] - sent[orders[0]]["time"]) * 3600
    yield line(
        "That upgrade, while one machine rolls",
        f"{hourly:.0f} requests an hour",
        f"{LIMIT} an hour",
        f"{hourly / LIMIT:.0%}",
    )
