"""The one place that chooses a cloud or a distribution, so that users need only the libraries of their own.

The imports stand inside functions, where Ansible still finds them when it packs a module.
"""

from typing import TYPE_CHECKING

from .model.definition import Cluster
from .model.ports import Ports
from .model.protocols import Cloud, Distribution
from .model.run import Run
from .workload.api import KubernetesApi

if TYPE_CHECKING:
    from .model.backup import Recovery


def cloud_for(cluster: Cluster, run: Run, ports: Ports) -> Cloud:
    if cluster.cloud == "openstack":
        from .clouds.openstack.cloud import OpenStackCloud

        return OpenStackCloud(cluster, run, ports)
    if cluster.cloud == "stackit":
        from .clouds.stackit.cloud import StackitCloud

        return StackitCloud(cluster, run, ports)
    from .clouds.hetzner.cloud import HetznerCloud

    return HetznerCloud(cluster, run, ports)


def distribution_for(cluster: Cluster, run: Run, api: KubernetesApi) -> Distribution:
    if cluster.distribution == "talos":
        from .distributions.talos.distribution import TalosDistribution

        return TalosDistribution(cluster, run)
    from .distributions.rke2.distribution import Rke2Distribution

    return Rke2Distribution(cluster, run, api)


def recovery_for(cluster: Cluster, run: Run, api: KubernetesApi) -> "Recovery":
    if cluster.distribution == "talos":
        from .distributions.talos.recovery import TalosRecovery

        return TalosRecovery(cluster, run)
    from .distributions.rke2.recovery import Rke2Recovery

    return Rke2Recovery(cluster, run, api)
