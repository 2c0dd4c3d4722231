from ..plugin_utils.in_process import InProcess


class ActionModule(InProcess):
    module = "cluster_backup"
