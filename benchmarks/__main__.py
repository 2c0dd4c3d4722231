"""Prints the table in docs/benchmarks.md. Name benchmarks to run only those."""

import sys

from . import budget, critical_path, hetzner, interfaces, loop, openstack, scale
from .measure import HEAD

BENCHMARKS = {
    "hetzner": hetzner.rows,
    "openstack": openstack.rows,
    "critical-path": critical_path.rows,
    "workers": scale.worker_rows,
    "clusters": scale.cluster_rows,
    "interfaces": interfaces.rows,
    "loop": loop.promptness_rows,
    "budget": budget.rows,
    "loop-memory": loop.memory_rows,
}

print(HEAD)
for name in sys.argv[1:] or BENCHMARKS:
    for line in BENCHMARKS[name]():
        print(line, flush=True)
