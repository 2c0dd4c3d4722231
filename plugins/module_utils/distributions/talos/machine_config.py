"""A pool's machine configuration: Talos's defaults, then what Slipway needs, then the user's patches."""

import json
import re
from ipaddress import IPv4Network
from typing import Any

import yaml

from ...model.definition import Cluster, variable_of
from ...model.errors import InvalidDefinition
from ...model.options.base import merged
from ...model.protocols import Boot
from ..metadata import SHIELD_COMMANDS
from .bundle import bundle_of
from .patch_text import unwrapped, written
from .talosctl import talosctl

# Machines of a pool differ only in their names, so the pool is rendered once, with this one.
HOSTNAME = "slipway-machine-name"
_FIRST_WITH_HOSTNAME_DOCUMENT = 12


def render(cluster: Cluster, contract: int, boot: Boot) -> str:
    field = f"slipway_talos, or {variable_of(boot.machine.pool)}.talos"
    config = _patched(field, _generated(field, cluster, contract, boot), cluster, boot)
    _check_essentials(field, config, cluster)
    if contract >= _FIRST_WITH_HOSTNAME_DOCUMENT:
        name = {"apiVersion": "v1alpha1", "kind": "HostnameConfig", "hostname": HOSTNAME, "auto": "off"}
        config += yaml.safe_dump(name, explicit_start=True, sort_keys=False)
    else:
        config = _patch(field, config, [json.dumps({"machine": {"network": {"hostname": HOSTNAME}}})])
    config = unwrapped(config)
    talosctl(field, ["validate", "--mode=cloud", "--config=config"], {"config": config})
    return config


def _generated(field: str, cluster: Cluster, contract: int, boot: Boot) -> str:
    host, port = boot.endpoint
    role = "controlplane" if boot.machine.control_plane else "worker"
    arguments = [
        *("gen", "config", cluster.name, f"https://{host}:{port}", "--with-secrets=secrets", "--config-patch=@ours"),
        f"--talos-version=v1.{contract}",
        f"--kubernetes-version={boot.machine.spec['version']}",
        f"--additional-sans={host}",
        f"--dns-domain={cluster.network.dns_domain}",
        *("--with-docs=false", "--with-examples=false", f"--output-types={role}", "--output=-"),
    ]
    files = {"secrets": json.dumps(bundle_of(boot.keys)), "ours": json.dumps(_our_patch(cluster, boot))}
    documents = re.split(r"(?m)^---\n", talosctl(field, arguments, files))
    # RFC 6902 patches are refused while there are several documents. The name comes back at the end.
    return "---\n".join(each for each in documents if not re.search(r"(?m)^kind: HostnameConfig$", each))


def _patched(field: str, config: str, cluster: Cluster, boot: Boot) -> str:
    layers = (cluster.talos, boot.pool.talos)
    operations = [operation for layer in layers for operation in layer.config_patches]
    patches = [written(operations)] if operations else []
    if boot.machine.control_plane:
        # With no workers, Services' load balancers need these machines as targets.
        label = {"node.kubernetes.io/exclude-from-external-load-balancers": {"$patch": "delete"}}
        patches.insert(0, json.dumps({"machine": {"nodeLabels": label}}))
    patches += [written(each) for layer in layers for each in layer.strategic_patches]
    return _patch(field, config, patches) if patches else config


def _patch(field: str, config: str, patches: list[str]) -> str:
    files = {f"patch-{number}": patch for number, patch in enumerate(patches)}
    return talosctl(
        field, ["machineconfig", "patch", "config", *(f"--patch=@{name}" for name in files)], files | {"config": config}
    )


def _check_essentials(field: str, config: str, cluster: Cluster) -> None:
    main, *others = yaml.load_all(config, yaml.CSafeLoader)
    if (main["machine"].get("network") or {}).get("hostname") or any(
        each["kind"] == "HostnameConfig" for each in others
    ):
        raise InvalidDefinition(f"{field}: a patch sets the hostname, which must be the machine's name; remove that")
    if ((main["cluster"].get("network") or {}).get("cni") or {}).get("name") == "flannel" != cluster.talos.cni:
        raise InvalidDefinition(f"{field}: a patch turns Flannel on; set slipway_talos.cni instead")
    if main["machine"]["type"] == "init":
        raise InvalidDefinition(f"{field}: a machine of type init would found a second cluster; remove that patch")


def _our_patch(cluster: Cluster, boot: Boot) -> dict[str, Any]:
    subnet = boot.environment.subnet
    network: dict[str, Any] = {"podSubnets": [cluster.network.pods], "serviceSubnets": [cluster.network.services]}
    kubelet: dict[str, Any] = {"nodeIP": {"validSubnets": [subnet]}} if subnet else {}
    if taints := boot.machine.marks.taints:
        entries = [
            dict(zip(("key", "effect"), key.split(":"), strict=True), value=value) for key, value in taints.items()
        ]
        kubelet["extraConfig"] = {"registerWithTaints": entries}
    patch = {
        "machine": {"kubelet": kubelet, "pods": [_METADATA_SHIELD]},
        "cluster": {"externalCloudProvider": {"enabled": True}, "network": network},
    }
    return merged(patch, _control_plane_patch(cluster, subnet)) if boot.machine.control_plane else patch


def _control_plane_patch(cluster: Cluster, subnet: str | None) -> dict[str, Any]:
    cni: dict[str, Any] = {"name": cluster.talos.cni}
    if subnet and cluster.talos.cni == "flannel":
        # Left alone, Flannel follows the default route into the firewall.
        cni["flannel"] = {"extraArgs": [f"--iface-can-reach={IPv4Network(subnet)[1]}"]}
    return {
        "cluster": {
            # Slipway sets the taint, which comes and goes with the workers and must not need a new machine.
            "allowSchedulingOnControlPlanes": True,
            "network": {"cni": cni},
            "etcd": {"advertisedSubnets": [subnet]} if subnet else {},
        },
    }


# Talos runs no commands, so a static pod sets the rules. They outlast it, and a second start finds them there.
_METADATA_SHIELD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "metadata-shield", "namespace": "kube-system"},
    "spec": {
        "hostNetwork": True,
        "priorityClassName": "system-node-critical",
        "terminationGracePeriodSeconds": 1,
        "containers": [
            {
                "name": "shield",
                "image": "docker.io/library/busybox:1.37",
                "command": [
                    "sh",
                    "-c",
                    "; ".join([*SHIELD_COMMANDS, "ip rule | grep -q ^11: && exec sleep 2147483647"]),
                ],
                "securityContext": {"capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN"]}},
            }
        ],
    },
}
