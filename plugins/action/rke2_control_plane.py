from ..plugin_utils.in_process import InProcess


class ActionModule(InProcess):
    module = "rke2_control_plane"
