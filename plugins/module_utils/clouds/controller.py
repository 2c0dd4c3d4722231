"""What every cloud's controller manager needs around its container."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..model.errors import InvalidDefinition
from ..model.protocols import Manifest
from ..model.version import Version

NAMESPACE = "kube-system"

_READ = ["get", "list", "watch"]
_RULES = (
    ("", ["nodes"], [*_READ, "patch", "update", "delete"]),
    ("", ["services"], [*_READ, "patch", "update"]),
    ("", ["nodes/status", "services/status"], ["patch", "update"]),
    ("", ["events"], ["create", "patch", "update"]),
    ("", ["configmaps"], _READ),
    ("coordination.k8s.io", ["leases"], [*_READ, "create", "update"]),
)
# It has to run before any Node is initialised or has a network.
_EARLY_TAINTS = (
    "node-role.kubernetes.io/control-plane:NoSchedule",
    "node.cloudprovider.kubernetes.io/uninitialized:NoSchedule",
    "node.kubernetes.io/not-ready:NoSchedule",
    "node.kubernetes.io/network-unavailable:NoSchedule",
)


def release_for(version: Version, releases: Mapping[int, str], cloud: str) -> str:
    """`releases` has the controller's release for each Kubernetes minor version."""
    if version.minor not in releases:
        raise InvalidDefinition(
            f"slipway_version: this Slipway knows the {cloud} cloud controller for v1.{min(releases)} to "
            f"v1.{max(releases)}, not for {version}; name one in slipway_addons.cloud_controller_image"
        )
    return releases[version.minor]


def secret_manifest(name: str, data: Mapping[str, str]) -> Manifest:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": NAMESPACE},
        "data": {key: base64.b64encode(value.encode()).decode() for key, value in data.items()},
    }


def controller_manifests(
    name: str, container: dict[str, Any], taints: Iterable[str], volumes: Sequence[dict[str, Any]] = ()
) -> list[Manifest]:
    pod = _pod(name, container, taints) | ({"volumes": list(volumes)} if volumes else {})
    rbac, role = "rbac.authorization.k8s.io", f"system:{name}"
    rules = [{"apiGroups": [group], "resources": resources, "verbs": verbs} for group, resources, verbs in _RULES]
    return [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": NAMESPACE}},
        {"apiVersion": f"{rbac}/v1", "kind": "ClusterRole", "metadata": {"name": role}, "rules": rules},
        {
            "apiVersion": f"{rbac}/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": role},
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": NAMESPACE}],
        },
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": name, "namespace": NAMESPACE},
            "spec": {
                "replicas": 1,
                # It elects no leader and uses the host's ports, so two must never run.
                "strategy": {"type": "Recreate"},
                "selector": {"matchLabels": {"app": name}},
                "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
            },
        },
    ]


def _pod(name: str, container: dict[str, Any], taints: Iterable[str]) -> dict[str, Any]:
    # Tolerating every taint would also tolerate a cordon, and bring it back to a machine that is being drained.
    tolerations = [
        dict(zip(("key", "effect"), taint.split(":"), strict=True), operator="Exists")
        for taint in sorted({*_EARLY_TAINTS, *taints})
    ]
    confinement = {"allowPrivilegeEscalation": False, "readOnlyRootFilesystem": True, "capabilities": {"drop": ["ALL"]}}
    return {
        "serviceAccountName": name,
        "priorityClassName": "system-cluster-critical",
        "hostNetwork": True,
        "dnsPolicy": "Default",
        "securityContext": {"runAsNonRoot": True, "runAsUser": 65532, "seccompProfile": {"type": "RuntimeDefault"}},
        # The cloud's credential stays off the workers.
        "affinity": {
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {
                    "nodeSelectorTerms": [
                        {"matchExpressions": [{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}]}
                    ]
                }
            }
        },
        "tolerations": tolerations,
        "containers": [
            {
                "name": name,
                "resources": {"requests": {"cpu": "100m", "memory": "50Mi"}},
                "securityContext": confinement,
                **container,
            }
        ],
    }
