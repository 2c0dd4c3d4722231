"""Which store holds the state."""

from ..model.clock import Clock
from ..model.protocols import Store
from ..model.record import Holder
from .directory import DirectoryStore, default_root


def store_for(cluster: str, holder: Holder, clock: Clock) -> Store:
    """The store that the environment names. Reading needs no lock."""
    return DirectoryStore(default_root(), cluster, holder, clock)
