"""Cluster API Provider OpenStack."""

from ..rules import FieldMap, Fields, Moot, Nested, To, only, under
from .core import ENDPOINT, TEMPLATE_METADATA

_NETWORK, _GROUPS, _API, _BALANCER, _BASTION = (
    f"slipway_openstack.{part}" for part in ("network", "security_groups", "api", "load_balancer", "bastion")
)
_NOT = "!flag(@)"
_LABEL = Moot("It only labels the entry")
# Only that version has `cloudName` here, and only it leaves a block off that does not say `enabled`.
_AFTER_ALPHA = "!cloudName"

_FLAT_FILTER: Fields = {"name": To("name"), "tags": To("tags", "words(@)")}
_FILTER: Fields = {
    "id": To("id"),
    **_FLAT_FILTER,
    "projectId": To("project_id"),
    **under("filter", {**_FLAT_FILTER, "projectID": To("project_id")}),
}
_NAMED: Fields = {"id": To("id"), "name": To("name"), "filter.name": To("name")}
_IDENTITY: Fields = {
    "cloudName": To("identity.cloud", "to_string(@)"),
    "identityRef.cloudName": To("identity.cloud", "to_string(@)"),
    "identityRef.name": To("identity.name"),
    "identityRef.region": To("slipway_openstack.region_name"),
    "identityRef.kind": only("Secret"),
    "identityRef.type": only("Secret"),
}

_RULE: Fields = {
    "name": _LABEL,
    "description": _LABEL,
    "direction": To("direction", "contains(['ingress', 'egress'], @) && @ || refuse('must be ingress or egress')"),
    "etherType": only("IPv4"),
    "protocol": To("protocol", "to_string(@)"),
    "portRangeMin": To("first", "to_string(@)"),
    "portRangeMax": To("last", "to_string(@)"),
    "remoteIPPrefix": To("cidrs", "[@]"),
    "remoteManagedGroups": To("peers", "map(&(@ == 'controlplane' && 'control-plane' || @), @)"),
}
# Upstream's groups let everything out, so an egress rule adds nothing.
_AS_RULE = """direction != 'egress' && {
    machines: MACHINES, peers: peers, cidrs: cidrs || (!peers && ['0.0.0.0/0']) || `null`,
    protocol: (protocol == '4' && 'ipip') || (protocol == '112' && 'vrrp') || protocol || 'any',
    port: (protocol == 'icmp' && first && refuse('Slipway admits all of ICMP or none; remove the type and code'))
        || (last && !first && refuse('portRangeMax needs a portRangeMin'))
        || (first && join('-', [first, last || first])) || (contains(['tcp', 'udp'], protocol) && '1-65535') || `null`
} || `null`"""


def _rules(machines: str) -> Nested:
    return Nested(f"{_GROUPS}.rules+", _RULE, _AS_RULE.replace("MACHINES", machines), "list")


_VOLUME_ZONE = "type(@) == 'string' && @ || (from == 'Machine' && 'machine') || name"
_ROOT_VOLUME: Fields = {
    "sizeGiB": To("size"),
    "diskSize": To("size"),
    "type": To("type"),
    "volumeType": To("type"),
    "availabilityZone": To("zone", _VOLUME_ZONE),
}
_VOLUME: Fields = {
    "name": To("name"),
    "sizeGiB": To("size"),
    "storage.type": only("Volume"),
    "storage.volume.type": To("type"),
    "storage.volume.availabilityZone": To("zone", _VOLUME_ZONE),
}
_PORT: Fields = {
    "network": Nested("network", _FILTER),
    "fixedIPs": Nested("subnets", {"subnet": Nested("", _FILTER)}, shape="list"),
    "allowedAddressPairs": Nested("pairs", {"ipAddress": To("address")}, "address", "list"),
    "securityGroups": Nested("groups", _NAMED, "id || name", "list"),
    "securityGroupFilters": Nested("groups", _NAMED, "id || name", "list"),
    "disablePortSecurity": To("port_security", _NOT),
    "enablePortSecurity": To("port_security", "flag(@)"),
    "vnicType": To("vnic_type"),
    "nameSuffix": _LABEL,
    "description": _LABEL,
}


def _server(basics: str, settings: str) -> Fields:
    return {
        **_IDENTITY,
        "flavor": Nested(f"{basics}.type", {"id": To("id"), "filter.name": To("name")}, "id || name", "name or object"),
        "flavorID": To(f"{basics}.type"),
        "image": Nested(f"{basics}.image", {"id": To("id"), "filter.name": To("name")}, "id || name", "name or object"),
        "imageUUID": To(f"{basics}.image"),
        "sshKeyName": To("alike.slipway_openstack.ssh_keys", "[@]"),
        "rootVolume": Nested(f"{settings}.root_volume", _ROOT_VOLUME),
        "additionalBlockDevices": Nested(f"{settings}.volumes", _VOLUME, shape="list"),
        "ports": Nested("ref.ports", _PORT, shape="list"),
        "securityGroups": Nested(f"{settings}.security_groups", _NAMED, "id || name", "list"),
        "serverGroupID": To(f"{settings}.server_group"),
        "serverGroup": Nested(f"{settings}.server_group", _NAMED, "id || name"),
        "serverMetadata": To(f"{settings}.metadata", "by_key(@)"),
        "configDrive": To(f"{settings}.config_drive", "@ || `null`"),
        "tags": To(f"{settings}.tags"),
        "trunk": only(False),
    }


_LOAD_BALANCER: Fields = {
    "enabled": To(f"{_BALANCER}.enabled"),
    "provider": To(f"{_BALANCER}.provider"),
    "availabilityZone": To(f"{_BALANCER}.zone"),
    "additionalPorts": To(f"{_BALANCER}.additional_ports"),
    "allowedCIDRs": To(f"{_API}.allowed_cidrs"),
    "monitor.delay": To(f"{_BALANCER}.monitor.delay"),
    "monitor.timeout": To(f"{_BALANCER}.monitor.timeout"),
    "monitor.maxRetries": To(f"{_BALANCER}.monitor.max_retries"),
    "monitor.maxRetriesDown": To(f"{_BALANCER}.monitor.max_retries_down"),
}
_SUBNET: Fields = {"cidr": To("cidr"), "dnsNameservers": To("dns_servers")}

CLUSTER = FieldMap(
    {
        **_IDENTITY,
        **ENDPOINT,
        "nodeCidr": To(f"{_NETWORK}.cidr"),
        "dnsNameservers": To(f"{_NETWORK}.dns_servers"),
        "managedSubnets": Nested(_NETWORK, _SUBNET, shape="single"),
        "network": Nested(f"{_NETWORK}.existing", _FILTER),
        "subnet": Nested(f"{_NETWORK}.subnet", _FILTER),
        "subnets": Nested(f"{_NETWORK}.subnet", _FILTER, shape="single"),
        "primarySubnet": Nested(f"{_NETWORK}.subnet", _FILTER),
        "router": Nested(f"{_NETWORK}.router", _FILTER),
        "networkMtu": To(f"{_NETWORK}.mtu"),
        "networkMTU": To(f"{_NETWORK}.mtu"),
        "managedNetwork.mtu": To(f"{_NETWORK}.mtu"),
        "disablePortSecurity": To(f"{_NETWORK}.port_security", "[!flag(@)][?!@] | [0]"),
        "managedNetwork.enablePortSecurity": To(f"{_NETWORK}.port_security", "[flag(@)][?!@] | [0]"),
        "externalNetworkId": To(f"{_NETWORK}.external_network.id"),
        "externalNetwork": Nested(f"{_NETWORK}.external_network", _FILTER),
        "disableExternalNetwork": To(f"{_NETWORK}.external", _NOT),
        "enableExternalNetwork": To(f"{_NETWORK}.external"),
        **under("apiServerLoadBalancer", {**_LOAD_BALANCER, "allowedCidrs": To(f"{_API}.allowed_cidrs")}),
        **under("apiServer.managedLoadBalancer", _LOAD_BALANCER),
        "apiServerFloatingIP": To(f"{_API}.floating_address"),
        "apiServer.floatingIP": To(f"{_API}.floating_address"),
        "apiServerFixedIP": To(f"{_API}.fixed_address"),
        "apiServer.fixedIP": To(f"{_API}.fixed_address"),
        "apiServerPort": To("slipway_endpoint.port"),
        "apiServer.port": To("slipway_endpoint.port"),
        "disableAPIServerFloatingIP": To(f"{_API}.floating_ip", _NOT),
        "apiServer.enableFloatingIP": To(f"{_API}.floating_ip"),
        "managedSecurityGroups": Nested(
            "",
            {
                "allowAllInClusterTraffic": To(f"{_GROUPS}.allow_all_in_cluster", "@ || `null`"),
                "allNodesSecurityGroupRules": _rules("['control-plane', 'worker']"),
                "clusterNodesSecurityGroupRules": _rules("['control-plane', 'worker']"),
                "controlPlaneNodesSecurityGroupRules": _rules("['control-plane']"),
                "workerNodesSecurityGroupRules": _rules("['worker']"),
            },
            shape="switch",
        ),
        "allowAllInClusterTraffic": To(f"{_GROUPS}.allow_all_in_cluster", "@ || `null`"),
        "controlPlaneAvailabilityZones": To("slipway_control_plane.zones"),
        "controlPlaneOmitAvailabilityZone": To("slipway_openstack.control_plane_omit_zone"),
        "tags": To("slipway_openstack.tags"),
        "bastion.enabled": To(f"{_BASTION}.enabled"),
        "bastion.availabilityZone": To(f"{_BASTION}.zone"),
        "bastion.floatingIP": To(f"{_BASTION}.floating_address"),
        "bastion.instance.floatingIP": To(f"{_BASTION}.floating_address"),
        **under("bastion.instance", _server(_BASTION, f"{_BASTION}.machine")),
        **under("bastion.spec", _server(_BASTION, f"{_BASTION}.machine")),
    },
    {
        f"{_GROUPS}.managed": "managedSecurityGroups == `true` || type(managedSecurityGroups) == 'object'",
        f"{_BALANCER}.enabled": (
            f"{_AFTER_ALPHA} && (apiServerLoadBalancer != `null` || apiServer.managedLoadBalancer != `null`)"
        ),
        f"{_BASTION}.enabled": f"{_AFTER_ALPHA} && bastion != `null`",
    },
)

TEMPLATE = FieldMap(TEMPLATE_METADATA | under("template.spec", _server("pool", "pool.openstack")))
