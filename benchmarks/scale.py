"""Many workers in one cluster, and many clusters in one run."""

from collections.abc import Iterator
from functools import partial

from .clusters import example, site
from .measure import Figure, line, medians, row

_CLUSTERS = 10


def worker_rows() -> Iterator[str]:
    figures: list[list[Figure]] = []
    with site() as box:
        box.lift_quotas("instances", "cores", "ram", "port")
        for workers in (50, 500):
            definition = example("openstack-talos", 1, replicas=workers)
            box.define(
                demo=definition
                | {
                    "slipway_openstack": {"network": {"cidr": "10.6.0.0/22"}},
                    "slipway_network": {"pods": "10.48.0.0/14"},
                }
            )
            box.play("apply")
            plan = partial(box.play, "apply", "--check", "-e", "slipway_version=v1.34.4")
            figures.append(medians(3, box.no_op, partial(box.play, "status")) + medians(1, plan))
    for work, few, many in zip(("no-op `apply`", "`status`", "plan of an upgrade"), *figures, strict=True):
        yield row(f"OpenStack, 500 workers: {work}", many, "50 workers", few)
    few, many = figures[0][0], figures[1][0]
    memory = f"{many.megabytes:.0f} MB", f"50 workers: {few.megabytes:.0f} MB", f"{many.megabytes / few.megabytes:.2f}x"
    yield line("The largest process of that no-op", *memory)


def cluster_rows() -> Iterator[str]:
    with site() as box:
        box.define(**{f"c{number}": example("hetzner-rke2", 1, replicas=1) for number in range(_CLUSTERS)})
        box.play("apply", "--forks=3")
        fleet, one = medians(3, box.no_op, partial(box.no_op, "--limit=c0"))
    yield row(f"No-op `apply` of {_CLUSTERS} clusters", fleet, "1 cluster", one)
