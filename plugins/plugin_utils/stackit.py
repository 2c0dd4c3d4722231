"""The base of STACKIT's actions. Ansible loads them in the playbook's process, so its workers inherit the SDK."""

from contextlib import suppress

from .in_process import InProcess

# The task itself says which library is missing.
with suppress(ModuleNotFoundError):
    from ..module_utils.clouds.stackit import cloud  # noqa: F401


class StackitAction(InProcess):
    pass
