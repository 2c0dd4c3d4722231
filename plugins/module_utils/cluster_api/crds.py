"""Small CustomResourceDefinitions. They keep whatever they are given, as the field maps do the checking."""

import time

from ..model.errors import Unknown
from ..workload.api import ApiRejected, Json
from .api import DEFINITIONS, ObjectApi
from .kinds import CLOUDS, DISTRIBUTIONS, KINDS, Kind

_PATIENCE = 60
_SHORT_NAMES = {"Cluster": ["cl"], "MachineDeployment": ["md"], "MachineHealthCheck": ["mhc"], "Machine": ["ma"]}
_SCALE = {
    "specReplicasPath": ".spec.replicas",
    "statusReplicasPath": ".status.replicas",
    "labelSelectorPath": ".status.selector",
}
_READY = {"Ready": '.status.conditions[?(@.type=="Ready")].status'}
_REASON = {"Reason": '.status.conditions[?(@.type=="Ready")].reason'}
_OF_CLUSTER = {"Cluster": r".metadata.labels.cluster\.x-k8s\.io/cluster-name"}
_COUNTS = {"Desired": ".spec.replicas", "Current": ".status.replicas", "Ready": ".status.readyReplicas"}
_ENDPOINT = {"Endpoint": ".spec.controlPlaneEndpoint.host"}
_COLUMNS = {
    "Cluster": {"Phase": ".status.phase", **_READY, **_REASON, **_ENDPOINT},
    "MachineDeployment": {**_OF_CLUSTER, **_COUNTS, "Phase": ".status.phase", "Version": ".spec.template.spec.version"},
    "MachineHealthCheck": {**_OF_CLUSTER, "Machines": ".status.expectedMachines", "Healthy": ".status.currentHealthy"},
    "Machine": {
        **_OF_CLUSTER,
        "Phase": ".status.phase",
        "Zone": ".spec.failureDomain",
        "Provider ID": ".spec.providerID",
        "Version": ".spec.version",
    },
    **dict.fromkeys(CLOUDS, _OF_CLUSTER | _READY | _ENDPOINT),
    **dict.fromkeys(DISTRIBUTIONS, _OF_CLUSTER | _COUNTS | {"Version": ".status.version"}),
}


def definition_of(kind: Kind) -> Json:
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    columns = [{"name": name, "type": "string", "jsonPath": path} for name, path in _COLUMNS.get(kind.name, {}).items()]
    scales = kind.name in ("MachineDeployment", *DISTRIBUTIONS)
    version = {
        "served": True,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": anything, "status": anything}}},
        "subresources": {"status": {}} | ({"scale": _SCALE} if scales else {}),
        "additionalPrinterColumns": [
            *columns,
            {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
        ],
    }
    names = {"kind": kind.name, "plural": kind.plural, "categories": ["cluster-api"]}
    return {
        "metadata": {"name": f"{kind.plural}.{kind.group}", "labels": {"app.kubernetes.io/managed-by": "slipway"}},
        "spec": {
            "group": kind.group,
            "scope": "Namespaced",
            "names": names | {"shortNames": _SHORT_NAMES.get(kind.name, [])},
            "versions": [{"name": name, "storage": name == kind.versions[-1], **version} for name in kind.versions],
        },
    }


def install(api: ObjectApi, *, check_mode: bool) -> list[str]:
    """Makes those that are missing, and returns their names once the API serves them."""
    made = []
    for definition in (definition_of(kind) for kind in KINDS.values() if kind.group):
        name = definition["metadata"]["name"]
        if api.get(f"{DEFINITIONS}/{name}") is None and (check_mode or _create(api, definition)):
            made.append(name)
    give_up_at = time.monotonic() + _PATIENCE
    for name in () if check_mode else made:
        while not _is_served(api.get(f"{DEFINITIONS}/{name}") or {}):
            if time.monotonic() > give_up_at:
                raise Unknown("ObjectsUnreachable", f"the API does not serve {name}; see: kubectl describe crd {name}")
            time.sleep(0.2)
    return made


def _create(api: ObjectApi, definition: Json) -> bool:
    try:
        api.write("POST", DEFINITIONS, definition)
    except ApiRejected as error:
        if error.status != 409:
            raise
        return False
    return True


def _is_served(definition: Json) -> bool:
    conditions = definition.get("status", {}).get("conditions") or []
    return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)
