"""The base of Hetzner's actions. Ansible loads them in the playbook's process, so its workers inherit the SDK."""

from contextlib import suppress

from .in_process import InProcess

with suppress(ModuleNotFoundError):  # the task names the missing library
    from ..module_utils.clouds.hetzner import cloud  # noqa: F401


class HetznerAction(InProcess):
    pass
