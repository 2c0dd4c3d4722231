"""The Talos control plane and bootstrap providers."""

from ..rules import FieldMap, Fields, To, only, under
from .core import MACHINE_METADATA, ROLLOUT, TEMPLATE_METADATA, TIMEOUTS


def _config(*types: str) -> Fields:
    return {
        "generateType": only(*types),
        # It is also the best guess at what is in an image whose name does not tell.
        "talosVersion": (To("slipway_talos.contract", "minor(@)"), To("slipway_talos.version", "minor(@)")),
        "configPatches": To("pool.talos.config_patches"),
        "strategicPatches": To("pool.talos.strategic_patches"),
        "hostname.source": only("MachineName", "InfrastructureName"),
    }


CONTROL_PLANE = FieldMap(
    {
        "replicas": To("pool.replicas"),
        "version": To("slipway_version"),
        "infrastructureTemplate": To("ref.machine"),
        "machineTemplate.infrastructureRef": To("ref.machine"),
        "machineTemplate.spec.infrastructureRef": To("ref.machine"),
        **under("machineTemplate", MACHINE_METADATA),
        **under("machineTemplate.spec", {path: rule for path, rule in TIMEOUTS.items() if "." in path}),
        **under("rolloutStrategy", ROLLOUT),
        **under("controlPlaneConfig.controlplane", _config("controlplane")),
        **under("controlPlaneConfig.init", _config("init", "controlplane")),
    },
    {"pool.replicas": "`1`", "slipway_network.pods": "'10.244.0.0/16'", "slipway_network.services": "'10.96.0.0/12'"},
)

TEMPLATE = FieldMap(TEMPLATE_METADATA | under("template.spec", _config("worker", "join")))
