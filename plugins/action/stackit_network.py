from ..plugin_utils.stackit import StackitAction


class ActionModule(StackitAction):
    module = "stackit_network"
