"""What the event source tells the steward of a cluster."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    running: bool = False
    revision: str | None = None
    """That of the objects when the last finished run began."""
    failure: str | None = None
    problem: str | None = None
    """Why it gets no runs."""
