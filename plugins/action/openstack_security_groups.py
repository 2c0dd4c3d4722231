from ..plugin_utils.openstack import OpenStackAction


class ActionModule(OpenStackAction):
    module = "openstack_security_groups"
