"""What the loop knows of the inventory. It holds no secret."""

from pydantic import BaseModel

from ...module_utils.model.definition import Health
from ...module_utils.model.record import Claimant


class Declared(BaseModel):
    host: str
    folder: str
    """Where its relative paths start."""
    digest: str
    """Changes with the definition and with its manifests."""
    paused: bool
    holds_rollouts: bool
    health: Health
    revision: str | None = None
    """That of its live Cluster API objects, if it has any."""
    claimant: Claimant | None = None
    destroy: bool = False
    """Whether its live Cluster has been deleted."""


class LiveSource(BaseModel, frozen=True):
    """A namespace of Cluster API objects."""

    kubeconfig: str | None
    namespace: str
    watch_filter: str | None
    credentials: str
    adopt: tuple[str, ...] = ()


class Fleet(BaseModel):
    clusters: dict[str, Declared] = {}
    """By cluster name."""
    problems: dict[str, str] = {}
    """What is wrong, by inventory host or file."""
    unclaimed: list[str] = []
    """Live Clusters that only lack their finalizer."""
    files: list[str] = []
    """The manifests, which may lie outside the inventory's folder."""
    sources: list[LiveSource] = []
