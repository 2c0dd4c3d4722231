"""Keeping the packaged CNI on the private network. Left alone, it follows the default route into the firewall."""

from ipaddress import IPv4Network
from typing import Any

import yaml

from ...model.protocols import Manifest, NodeEnvironment
from .settings import as_list

_VXLAN_OVERHEAD = 50


def chart_config(cni: Any, environment: NodeEnvironment) -> Manifest | None:
    """None for Cilium, which takes the Node's own address."""
    if environment.subnet is None:
        return None
    pattern, mtu = address_pattern(environment.subnet), environment.mtu - _VXLAN_OVERHEAD
    values: dict[str, Any] = {
        "canal": {"flannel": {"regexIface": pattern}, "calico": {"vethuMTU": mtu}},
        "flannel": {"flannel": {"args": ["--ip-masq", "--kube-subnet-mgr", f"--iface-regex={pattern}"]}},
        "calico": {
            "installation": {
                "calicoNetwork": {"mtu": mtu, "nodeAddressAutodetectionV4": {"cidrs": [environment.subnet]}}
            }
        },
    }
    chosen = [name.strip() for entry in as_list(cni or "canal") for name in str(entry).split(",")]
    name = next((name for name in chosen if name in values), None)
    if name is None:
        return None
    return {
        "apiVersion": "helm.cattle.io/v1",
        "kind": "HelmChartConfig",
        "metadata": {"name": f"rke2-{name}", "namespace": "kube-system"},
        "spec": {"valuesContent": yaml.safe_dump(values[name])},
    }


def address_pattern(subnet: str) -> str:
    """A regular expression for exactly the subnet's addresses, as Flannel takes no range."""
    network = IPv4Network(subnet)
    octets = [
        str(low) if low == high else "[0-9]+" if high - low == 255 else f"({'|'.join(map(str, range(low, high + 1)))})"
        for low, high in zip(network.network_address.packed, network.broadcast_address.packed, strict=True)
    ]
    return f"^{'[.]'.join(octets)}$"
