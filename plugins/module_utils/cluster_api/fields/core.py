"""Cluster API's own kinds, and the fields that providers repeat."""

from ..rules import FieldMap, Fields, Moot, Nested, Refused, To, only, under

NO_LIMIT_IF_ZERO = "[seconds(@)][?@ > `0`] | [0]"

ENDPOINT: Fields = {
    "controlPlaneEndpoint.host": To("slipway_endpoint.host"),
    "controlPlaneEndpoint.port": To("slipway_endpoint.port", "[@][?@ != `0`] | [0]"),
}
MACHINE_METADATA: Fields = {
    "metadata.labels": To("pool.labels", "for_nodes(@)"),
    "metadata.annotations": To("pool.annotations", "for_nodes(@)"),
}
TEMPLATE_METADATA: Fields = {"template.metadata": Moot("It marks objects that Slipway does not make")}

_VOLUMES = Moot("The wait for volumes is part of the drain, and ends with it")
_NODE = Moot("The Node is deleted after its server, and nothing waits for that")
TIMEOUTS: Fields = {
    "nodeDrainTimeout": To("pool.drain_timeout", NO_LIMIT_IF_ZERO),
    "deletion.nodeDrainTimeoutSeconds": To("pool.drain_timeout", NO_LIMIT_IF_ZERO),
    "nodeVolumeDetachTimeout": _VOLUMES,
    "deletion.nodeVolumeDetachTimeoutSeconds": _VOLUMES,
    "nodeDeletionTimeout": _NODE,
    "deletion.nodeDeletionTimeoutSeconds": _NODE,
}
ROLLOUT: Fields = {"type": To("pool.strategy"), "rollingUpdate.maxSurge": To("pool.max_surge")}

CLUSTER = FieldMap(
    {
        "paused": To("slipway_paused", "@ || `null`"),
        "infrastructureRef": To("ref.infrastructure"),
        "controlPlaneRef": To("ref.control_plane"),
        "topology": Refused("Write the objects out; `overrides` and `group_vars` share settings among clusters"),
        **ENDPOINT,
        "clusterNetwork.pods.cidrBlocks": To("slipway_network.pods", "single(@)"),
        "clusterNetwork.services.cidrBlocks": To("slipway_network.services", "single(@)"),
        "clusterNetwork.serviceDomain": To("slipway_network.dns_domain"),
        "clusterNetwork.apiServerPort": only(6443),
    }
)

_WORKER_ROLLOUT: Fields = {**ROLLOUT, "rollingUpdate.maxUnavailable": To("pool.max_unavailable")}
_TAINT: Fields = {"key": To("key"), "value": To("value"), "effect": To("effect"), "propagation": only("Always")}
_UNUSED_UPSTREAM = Moot("Cluster API has dropped it")

DEPLOYMENT = FieldMap(
    {
        "clusterName": To("ref.cluster"),
        "replicas": To("pool.replicas"),
        "paused": To("ref.rollout_paused", "flag(@)"),
        "selector": Moot("A machine's pool is in the state"),
        **under("strategy", _WORKER_ROLLOUT),
        **under("rollout.strategy", _WORKER_ROLLOUT),
        "strategy.rollingUpdate.deletePolicy": only("Random", "Oldest"),
        "deletion.order": only("Random", "Oldest"),
        "rolloutAfter": To("pool.rollout_after"),
        "rollout.after": To("pool.rollout_after"),
        "minReadySeconds": only(0),
        "revisionHistoryLimit": _UNUSED_UPSTREAM,
        "progressDeadlineSeconds": _UNUSED_UPSTREAM,
        **under("template", MACHINE_METADATA),
        **under(
            "template.spec",
            {
                "clusterName": To("ref.cluster"),
                "version": To("pool.version"),
                "failureDomain": To("pool.zones", "[@]"),
                "infrastructureRef": To("ref.machine"),
                "bootstrap.configRef": To("ref.bootstrap"),
                "taints": Nested("pool.taints+", _TAINT, shape="list"),
                "minReadySeconds": only(0),
                **TIMEOUTS,
            },
        ),
    },
    {"pool.replicas": "`1`"},
)

_CONDITION: Fields = {
    "type": only("Ready"),
    "status": only("Unknown", "False", False),
    "timeout": To("after", "seconds(@)"),
    "timeoutSeconds": To("after", "seconds(@)"),
}
_REMEDIATION = Refused("Remove it: an unhealthy machine is replaced, without a reboot first")
_STARTUP = To("ref.startup_timeout", f"({NO_LIMIT_IF_ZERO}) || refuse('Slipway cannot turn this check off')")

HEALTH_CHECK = FieldMap(
    {
        "clusterName": To("ref.cluster"),
        "selector": Moot("`slipway_health` holds for every pool"),
        "unhealthyConditions": Nested("ref.unhealthy_after+", _CONDITION, "after", "list"),
        "checks.unhealthyNodeConditions": Nested("ref.unhealthy_after+", _CONDITION, "after", "list"),
        "nodeStartupTimeout": _STARTUP,
        "checks.nodeStartupTimeoutSeconds": _STARTUP,
        "remediationTemplate": _REMEDIATION,
        "remediation.templateRef": _REMEDIATION,
        "maxUnhealthy": To("slipway_health.max_unhealthy"),
        "remediation.triggerIf.unhealthyLessThanOrEqualTo": To("slipway_health.max_unhealthy"),
    }
)
