"""The base of OpenStack's actions. Importing the SDK takes 0.3 s, which each forked worker would pay again."""

from contextlib import suppress

from .in_process import InProcess

with suppress(ModuleNotFoundError):  # the task names the missing library
    from keystoneauth1.loading import get_plugin_loader

    from ..module_utils.clouds.openstack import cloud  # noqa: F401

    # The first look-up reads the entry points of every installed package.
    get_plugin_loader("password")


class OpenStackAction(InProcess):
    pass
