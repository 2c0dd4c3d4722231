"""Work that every task would repeat, done once in the playbook's process, from which their workers are forked."""

import gc
import os
from contextlib import suppress


def warm_up() -> None:
    if os.environ.get("SLIPWAY_STATE_NAMESPACE"):
        from ..module_utils.store import kubernetes  # noqa: F401
    from ..module_utils.distributions.talos import distribution as talos  # noqa: F401

    # Talos needs no WebSocket library.
    with suppress(ModuleNotFoundError):
        from ..module_utils.distributions.rke2 import distribution as rke2  # noqa: F401
    # Or a worker's collector walks, and so copies, all that it has inherited.
    gc.freeze()
