"""Cluster API Provider Hetzner."""

from ..rules import FieldMap, Fields, Moot, Nested, To, only, under
from .core import ENDPOINT, TEMPLATE_METADATA

_SSH_KEY: Fields = {"name": To("name"), "fingerprint": Moot("The name finds the key")}
_SERVICE: Fields = {
    "protocol": only("tcp"),
    "listenPort": To("listen_port"),
    "destinationPort": To("destination_port"),
}
_BALANCER = "slipway_hetzner.load_balancer"

CLUSTER = FieldMap(
    {
        **ENDPOINT,
        "controlPlaneRegions": To("slipway_hetzner.locations", "words(@)"),
        **under(
            "controlPlaneLoadBalancer",
            {
                "enabled": To(f"{_BALANCER}.enabled"),
                "region": To(f"{_BALANCER}.location"),
                "type": To(f"{_BALANCER}.type"),
                "algorithm": To(f"{_BALANCER}.algorithm"),
                "name": To(f"{_BALANCER}.existing"),
                "extraServices": Nested(f"{_BALANCER}.services", _SERVICE, shape="list"),
                "port": only(6443),
                "enableProxyProtocol": only(False),
            },
        ),
        "hcloudNetwork.enabled": To("slipway_hetzner.network.enabled"),
        "hcloudNetwork.cidrBlock": To("slipway_hetzner.network.cidr"),
        "hcloudNetwork.subnetCidrBlock": To("slipway_hetzner.network.subnet"),
        "hcloudNetwork.networkZone": Moot("It follows from `controlPlaneRegions`"),
        "hcloudPlacementGroups": Nested(
            "ref.placement_groups", {"name": To("name"), "type": only("spread")}, "name", "list"
        ),
        "sshKeys.hcloud": Nested("slipway_hetzner.ssh_keys", _SSH_KEY, "name", "list"),
        "sshKeys.robotRescueSecretRef": To("ref.rescue_secret"),
        "sshKeys.rescueSecretRef": To("ref.rescue_secret"),
        "hetznerSecretRef.name": To("ref.credentials.name"),
        "hetznerSecretRef.key.hcloudToken": To("ref.keys.token", "to_string(@)"),
        "hetznerSecretRef.key.sshKey": To("ref.keys.ssh_key", "to_string(@)"),
        "hetznerSecretRef.key.hetznerRobotUser": To("ref.keys.robot-user", "to_string(@)"),
        "hetznerSecretRef.key.hetznerRobotPassword": To("ref.keys.robot-password", "to_string(@)"),
        "skipCreatingHetznerSecretInWorkloadCluster": To("ref.skip_secret", "flag(@)"),
    },
    {
        "slipway_hetzner.network.enabled": "`false`",
        "ref.credentials.name": "'hetzner'",
        "ref.keys.ssh_key": "'hcloud-ssh-key-name'",
        "ref.keys.robot-user": "'hetzner-robot-user'",
        "ref.keys.robot-password": "'hetzner-robot-password'",
    },
)

TEMPLATE = FieldMap(
    TEMPLATE_METADATA
    | under(
        "template.spec",
        {
            "type": To("pool.type"),
            "imageName": To("pool.image"),
            "placementGroupName": To("ref.placement_group"),
            "sshKeys": Nested("alike.slipway_hetzner.ssh_keys", _SSH_KEY, "name", "list"),
            "publicNetwork.enableIPv4": only(True),
            "publicNetwork.enableIPv6": only(True),
        },
    )
)
