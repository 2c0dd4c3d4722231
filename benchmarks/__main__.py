"""Prints the table in docs/benchmarks.md. Name benchmarks to run only those."""

import sys

from . import hetzner, loop, openstack
from .measure import HEAD

BENCHMARKS = {"hetzner": hetzner.rows, "openstack": openstack.rows, "loop": loop.rows}

print(HEAD)
for name in sys.argv[1:] or BENCHMARKS:
    for line in BENCHMARKS[name]():
        print(line, flush=True)
