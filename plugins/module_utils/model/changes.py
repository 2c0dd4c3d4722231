"""Changes are worked out once, and then either shown or made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

KNOWN_AFTER_APPLY = "(known after apply)"

Action = Literal["create", "change", "replace", "remove"]


@dataclass(frozen=True)
class Change:
    action: Action
    kind: str
    name: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.action} {self.kind} {self.name}" + (f": {self.detail}" if self.detail else "")


@dataclass
class Plan:
    """Changes to infrastructure, in order, each with the call that makes it."""

    steps: list[tuple[Change, Callable[[], object]]] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    """What the module returns. The calls fill in what is known only afterwards."""

    def add(self, change: Change, make: Callable[[], object]) -> None:
        self.steps.append((change, make))
