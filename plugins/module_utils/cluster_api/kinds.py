"""The kinds that Slipway reads, and their API versions."""

from dataclasses import dataclass

from .fields import core, hetzner, openstack, rke2, stackit, talos
from .rules import FieldMap

_CORE = "cluster.x-k8s.io"
_INFRASTRUCTURE, _CONTROL_PLANE, _BOOTSTRAP = (
    f"{each}.{_CORE}" for each in ("infrastructure", "controlplane", "bootstrap")
)
_BETA = ("v1beta1", "v1beta2")


@dataclass(frozen=True)
class Kind:
    name: str
    group: str
    versions: tuple[str, ...]
    """The one that our CRD stores is last."""
    field_map: FieldMap | None = None

    @property
    def plural(self) -> str:
        return f"{self.name.lower()}s"


KINDS = {
    kind.name: kind
    for kind in (
        Kind("Cluster", _CORE, _BETA, core.CLUSTER),
        Kind("MachineDeployment", _CORE, _BETA, core.DEPLOYMENT),
        Kind("MachineHealthCheck", _CORE, _BETA, core.HEALTH_CHECK),
        Kind("Machine", _CORE, _BETA),
        Kind("HetznerCluster", _INFRASTRUCTURE, _BETA, hetzner.CLUSTER),
        Kind("HCloudMachineTemplate", _INFRASTRUCTURE, _BETA, hetzner.TEMPLATE),
        Kind("OpenStackCluster", _INFRASTRUCTURE, ("v1alpha7", *_BETA), openstack.CLUSTER),
        Kind("OpenStackMachineTemplate", _INFRASTRUCTURE, ("v1alpha7", *_BETA), openstack.TEMPLATE),
        Kind("StackitCluster", _INFRASTRUCTURE, ("v1alpha1",), stackit.CLUSTER),
        Kind("StackitMachineTemplate", _INFRASTRUCTURE, ("v1alpha1",), stackit.TEMPLATE),
        Kind("RKE2ControlPlane", _CONTROL_PLANE, ("v1alpha1", *_BETA), rke2.CONTROL_PLANE),
        Kind("RKE2ConfigTemplate", _BOOTSTRAP, ("v1alpha1", *_BETA), rke2.TEMPLATE),
        Kind("TalosControlPlane", _CONTROL_PLANE, ("v1beta1", "v1alpha3"), talos.CONTROL_PLANE),
        Kind("TalosConfigTemplate", _BOOTSTRAP, ("v1alpha3", "v1beta1"), talos.TEMPLATE),
        Kind("Secret", "", ("v1",)),
        Kind("ConfigMap", "", ("v1",)),
    )
}

# What each kind stands for, and the kind of template that goes with it.
CLOUDS = {
    "HetznerCluster": ("hetzner", "HCloudMachineTemplate"),
    "OpenStackCluster": ("openstack", "OpenStackMachineTemplate"),
    "StackitCluster": ("stackit", "StackitMachineTemplate"),
}
DISTRIBUTIONS = {
    "RKE2ControlPlane": ("rke2", "RKE2ConfigTemplate"),
    "TalosControlPlane": ("talos", "TalosConfigTemplate"),
}
