"""How much a definition or a manifest may hold. docs/definition.md states these figures."""

from collections.abc import Mapping
from typing import Any

from ..errors import InvalidDefinition

MIB = 1024 * 1024

MOST_POOLS = 200
MOST_IN_A_POOL = 1000
MOST_MACHINES = 5000
MOST_MARKS = 500
"""Of a pool's labels, of its annotations, and of its taints."""
MOST_ANNOTATION_BYTES = 256 * 1024
MOST_RULES = 500
MOST_ENTRIES = 5000
"""In any list or dictionary of options that has no limit of its own."""
LARGEST_NUMBER = 10**10

LARGEST_FILE = 16 * MIB
LARGEST_FILES = 64 * MIB
LARGEST_EXPANSION = 32 * MIB
DEEPEST = 100
VALUE_SIZE = 8
"""What any value counts towards `LARGEST_EXPANSION`, beside its text."""


def check_extent(origin: str, size: int, depth: int) -> None:
    if depth > DEEPEST:
        raise InvalidDefinition(f"{origin} is nested more than {DEEPEST} levels deep, or an alias leads back to itself")
    if size > LARGEST_EXPANSION:
        raise InvalidDefinition(f"{origin} is larger than {LARGEST_EXPANSION // MIB} MiB with its aliases written out")


def check_value(origin: str, value: Any) -> None:
    """A few lines of YAML aliases can stand for billions of values, so what is shared is measured only once."""
    known: dict[int, tuple[int, int]] = {}

    def extent(each: Any, depth: int) -> tuple[int, int]:
        """Its size, and the levels that it has."""
        if not isinstance(each, Mapping | list | tuple):
            return VALUE_SIZE + (len(each) if isinstance(each, str) else 0), 0
        if id(each) not in known:
            check_extent(origin, 0, depth + 1)
            parts = [
                extent(part, depth + 1) for part in ([*each, *each.values()] if isinstance(each, Mapping) else each)
            ]
            size, levels = sum(size for size, _ in parts), max((levels for _, levels in parts), default=0)
            known[id(each)] = VALUE_SIZE + size, levels + 1
        return known[id(each)]

    check_extent(origin, *extent(value, 0))
