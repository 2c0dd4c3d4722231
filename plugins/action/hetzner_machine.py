from ..plugin_utils.hetzner import HetznerAction


class ActionModule(HetznerAction):
    module = "hetzner_machine"
