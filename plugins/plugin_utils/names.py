"""Names as they are given with `-e`."""

from typing import Any


def names_in(given: Any) -> set[str]:
    """A list, or text with commas."""
    return {str(name).strip() for name in (given if isinstance(given, list) else str(given).split(","))} - {""}
