"""Cluster API Provider STACKIT."""

from ..rules import FieldMap, Fields, Nested, To, under
from .core import ENDPOINT, TEMPLATE_METADATA

_ROOT_VOLUME: Fields = {
    "sizeGiB": To("size"),
    "performanceClass": To("performance_class"),
    "deleteOnTermination": To("delete_on_termination"),
}
_BASTION = "slipway_stackit.bastion"

CLUSTER = FieldMap(
    {
        **ENDPOINT,
        "projectID": To("slipway_stackit.project_id"),
        "region": To("slipway_stackit.region"),
        "network.id": To("slipway_stackit.network.existing"),
        "credentialsSecretRef": To("ref.credentials"),
        "apiServerLoadBalancer.enabled": To("slipway_stackit.load_balancer.enabled"),
        "additionalLabels": To("slipway_stackit.labels"),
        **under(
            "bastion",
            {
                "enabled": To(f"{_BASTION}.enabled"),
                "imageID": To(f"{_BASTION}.image"),
                "machineType": To(f"{_BASTION}.type"),
                "sshKeyName": To(f"{_BASTION}.ssh_keys", "[@]"),
                "allowedCIDRs": To(f"{_BASTION}.allowed_cidrs"),
                "rootVolume": Nested(f"{_BASTION}.root_volume", _ROOT_VOLUME),
                "cloudInitRef": To(f"{_BASTION}.user_data", "kind == 'Secret' && secret(@, key) || config_map(@, key)"),
            },
        ),
    },
    {"slipway_stackit.load_balancer.enabled": "`false`"},
)

TEMPLATE = FieldMap(
    TEMPLATE_METADATA
    | under(
        "template.spec",
        {
            "machineType": To("pool.type"),
            "imageID": To("pool.image"),
            "availabilityZone": To("ref.zone"),
            "network.id": To("slipway_stackit.network.existing"),
            "sshKeyName": To("pool.stackit.ssh_keys", "[@]"),
            "securityGroups": To("pool.stackit.security_groups"),
            "rootVolume": Nested("pool.stackit.root_volume", _ROOT_VOLUME),
            "additionalLabels": To("alike.slipway_stackit.labels"),
        },
    )
)
