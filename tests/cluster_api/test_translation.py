"""From objects to a definition, in memory."""

from functools import cache

import pytest
import yaml
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.kinds import KINDS
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.objects import Objects
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.rules import Nested, To, rules_of
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.substitution import substitute
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.translation import translate_all
from ansible_collections.slipway.cluster.plugins.module_utils.model.definition import Definition
from ansible_collections.slipway.cluster.plugins.module_utils.model.errors import InvalidDefinition
from ansible_collections.slipway.cluster.plugins.module_utils.workload.manifests import objects_in

from tests.cluster_api.manifests import cluster_objects, definition_of, edit, in_openstack_version, secret, translated
from tests.support.cluster import EXAMPLES, ROOT
from tools.field_tables import field_tables
from tools.generate import options_of

MAPPED = [kind for kind in KINDS.values() if kind.field_map]
all_options = cache(lambda: options_of(Definition))
RULE = {"name": "a", "direction": "ingress"}


def value_at(definition, path):
    value = definition.model_dump(mode="json")
    for key in path.split("."):
        value = value[int(key)] if isinstance(value, list) else value[key]
    return value


@cache
def pair_with(kind):
    return next(pair for pair in EXAMPLES if kind in cluster_objects(pair))


def extras():
    def config_map(name, **data):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}

    keys = ("audit-policy.yaml", "aws_access_key_id", "aws_secret_access_key", "username", "password", "ca.crt")
    manifest = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
    return secret("more", **dict.fromkeys(keys, "s3cret")), config_map("more", text=manifest)


def test_the_docs_list_what_the_maps_say():
    assert (ROOT / "docs/cluster-api-fields.md").read_text() == field_tables(), "run make generate"


@pytest.mark.parametrize("kind", MAPPED, ids=lambda kind: kind.name)
def test_every_target_is_an_option(kind):
    rules = [rule for entry in kind.field_map.fields.values() for rule in rules_of(entry)]
    for target in (*(rule.target for rule in rules if isinstance(rule, To | Nested)), *kind.field_map.defaults):
        path = target.rstrip("+").removeprefix("alike.").replace("pool.", "slipway_control_plane.")
        option = {"suboptions": all_options()}
        for key in path.removeprefix("slipway_").split(".") if path.startswith("slipway_") else ():
            if "suboptions" not in option:
                assert option["type"] == "dict", target
                break
            option = option["suboptions"][key]


@pytest.mark.parametrize(
    ("kind", "field", "given", "path", "expected"),
    [
        ("Cluster", "clusterNetwork.pods.cidrBlocks", ["10.8.0.0/16"], "network.pods", "10.8.0.0/16"),
        ("Cluster", "paused", True, "paused", True),
        ("MachineDeployment", "replicas", None, "workers.general.replicas", 1),
        ("MachineDeployment", "replicas", 0, "workers.general.replicas", 0),
        ("MachineDeployment", "paused", True, "workers.general.strategy", "OnDelete"),
        ("MachineDeployment", "template.spec.nodeDrainTimeout", "1h2m3s", "workers.general.drain_timeout", 3723),
        ("MachineDeployment", "template.spec.nodeDrainTimeout", "0s", "workers.general.drain_timeout", None),
        ("MachineDeployment", "template.spec.failureDomain", "hel1", "hetzner.locations", ["fsn1", "nbg1", "hel1"]),
        ("MachineDeployment", "template.spec.failureDomain", "hel1", "control_plane.zones", ["fsn1", "nbg1"]),
        (
            "MachineDeployment",
            "template.metadata.labels",
            {"only": "machine", "node-role.kubernetes.io/web": ""},
            "workers.general.labels",
            {"tier": "web", "node-role.kubernetes.io/web": ""},
        ),
        (
            "MachineHealthCheck",
            "unhealthyConditions",
            [{"type": "Ready", "status": "Unknown", "timeout": "2m"}],
            "health",
            {"unhealthy_after": 120, "startup_timeout": 600, "max_unhealthy": "40%"},
        ),
        ("HetznerCluster", "hcloudNetwork", None, "hetzner.network.enabled", False),
        ("HetznerCluster", "controlPlaneEndpoint.port", 443, "endpoint", {"host": None, "port": 443}),
        ("HetznerCluster", "skipCreatingHetznerSecretInWorkloadCluster", True, "addons.cloud_secret_copy", None),
        ("HCloudMachineTemplate", "template.spec.sshKeys", [{"name": "ops"}], "hetzner.ssh_keys", ["ops"]),
        ("RKE2ControlPlane", "replicas", None, "control_plane.drain_timeout", 120),
        ("RKE2ControlPlane", "nodeDrainTimeout", "0s", "control_plane.drain_timeout", None),
        (
            "RKE2ControlPlane",
            "serverConfig",
            {"cni": "calico", "cniMultusEnable": True},
            "rke2.config.cni",
            ["multus", "calico"],
        ),
        (
            "RKE2ControlPlane",
            "serverConfig.disableComponents.kubernetesComponents",
            ["kubeProxy", "cloudController"],
            "rke2.config",
            {"disable-kube-proxy": True},
        ),
        (
            "RKE2ControlPlane",
            "serverConfig.auditPolicySecret",
            {"name": "more"},
            "control_plane.rke2.files.0.content",
            "<audit-policy.yaml>",
        ),
        (
            "RKE2ControlPlane",
            "serverConfig.etcd.backupConfig.s3",
            {"endpoint": "s3.example", "s3CredentialSecret": {"name": "more"}},
            "control_plane.rke2.config",
            {
                "etcd-s3": True,
                "etcd-s3-endpoint": "s3.example",
                "etcd-s3-access-key": "<aws_access_key_id>",
                "etcd-s3-secret-key": "<aws_secret_access_key>",
            },
        ),
        ("RKE2ControlPlane", "manifestsConfigMapReference", {"name": "more"}, "addons.manifests.0.kind", "Namespace"),
        (
            "RKE2ControlPlane",
            "privateRegistriesConfig.configs",
            {"r.example": {"authSecret": {"name": "more"}}},
            "control_plane.rke2.registries.configs",
            {"r.example": {"auth": {"username": "<username>", "password": "<password>"}}},
        ),
        (
            "RKE2ControlPlane",
            "agentConfig.kubelet.extraArgs",
            ["provider-id=hcloud://{{ ds.meta_data.instance_id }}", "--cloud-provider=external", "max-pods=50"],
            "control_plane.rke2.config",
            {"kubelet-arg": ["max-pods=50"]},
        ),
        (
            "RKE2ConfigTemplate",
            "template.spec.privateRegistriesConfig.configs",
            {"r.example": {"tls": {"tlsConfigSecret": {"name": "more"}}}},
            "workers.general.rke2.registries.configs",
            {"r.example": {"tls": {"ca_file": "/etc/rancher/rke2/tls/more/ca.crt"}}},
        ),
        ("TalosControlPlane", "controlPlaneConfig.controlplane.talosVersion", "v1.11.5", "talos.contract", "v1.11"),
        ("OpenStackCluster", "managedSecurityGroups", None, "openstack.security_groups.managed", False),
        ("OpenStackCluster", "apiServer", None, "openstack.load_balancer.enabled", False),
        ("OpenStackCluster", "apiServer.managedLoadBalancer", {}, "openstack.load_balancer.enabled", True),
        (
            "OpenStackCluster",
            "externalNetwork.filter.name",
            "public",
            "openstack.network.external_network.name",
            "public",
        ),
        (
            "OpenStackCluster",
            "managedSecurityGroups.workerNodesSecurityGroupRules",
            [
                RULE | {"direction": "egress"},
                RULE | {"protocol": "tcp", "portRangeMin": 80, "portRangeMax": 85},
                RULE | {"protocol": "4", "remoteManagedGroups": ["controlplane"]},
            ],
            "openstack.security_groups.rules",
            [
                {
                    "protocol": "tcp",
                    "port": "80-85",
                    "machines": ["worker"],
                    "direction": "in",
                    "cidrs": ["0.0.0.0/0"],
                    "peers": [],
                },
                {
                    "protocol": "ipip",
                    "port": None,
                    "machines": ["worker"],
                    "direction": "in",
                    "cidrs": [],
                    "peers": ["control-plane"],
                },
            ],
        ),
        (
            "OpenStackMachineTemplate",
            "template.spec.ports",
            [{}, {"network": {"filter": {"name": "storage"}}}],
            "workers.general.openstack.ports.0.network.name",
            "storage",
        ),
        (
            "OpenStackMachineTemplate",
            "template.spec.rootVolume",
            {"sizeGiB": 20, "availabilityZone": {"from": "Machine"}},
            "control_plane.openstack.root_volume.zone",
            "machine",
        ),
        ("StackitMachineTemplate", "template.spec.availabilityZone", "eu01-2", "control_plane.zones", ["eu01-2"]),
        (
            "StackitCluster",
            "bastion.cloudInitRef",
            {"kind": "Secret", "name": "more", "key": "password"},
            "stackit.bastion.user_data",
            "<password>",
        ),
    ],
)
def test_a_field_becomes_its_option(kind, field, given, path, expected):
    objects = edit(cluster_objects(pair_with(kind)), kind, field, given)
    assert value_at(definition_of(translated(objects, *extras())), path) == expected


@pytest.mark.parametrize(
    ("kind", "field", "given", "message"),
    [
        (
            "Cluster",
            "topology",
            {"class": "a"},
            "Cluster demo: spec.topology: Slipway does not support this field. Write",
        ),
        ("Cluster", "controlPlaneRef.kind", "KubeadmControlPlane", "refers to a KubeadmControlPlane, and Slipway"),
        ("Cluster", "clusterNetwork.pods.cidrBlocks", ["a", "b"], "cidrBlocks: Slipway supports only one"),
        (
            "MachineDeployment",
            "replica",
            2,
            "spec.replica: Slipway does not support this field; did you mean 'replicas'?",
        ),
        ("MachineDeployment", "template.spec.clusterName", "other", "template.spec.clusterName: contradicts"),
        (
            "MachineDeployment",
            "template.spec.infrastructureRef.name",
            "dmeo",
            "MachineDeployment demo-general: spec.template.spec.infrastructureRef: "
            "there is no HCloudMachineTemplate dmeo",
        ),
        ("HetznerCluster", "controlPlaneLoadBalancer.port", 443, "port: Slipway supports only 6443"),
        (
            "HetznerCluster",
            "hetznerSecretRef.key.hcloudToken",
            "token",
            "Secret demo-cloud has nothing under the key 'token'",
        ),
        ("HCloudMachineTemplate", "template.spec.placementGroupName", "a", "has no a in spec.hcloudPlacementGroups"),
        ("RKE2ControlPlane", "files", [{"path": "/a", "mode": 1}], "spec.files[0].mode: Slipway does not support"),
        ("RKE2ControlPlane", "preRKE2Commands", ["echo {{ ds.meta_data.hostname }}"], "does not fill in cloud-init's"),
        (
            "TalosConfigTemplate",
            "template.spec.talosVersion",
            "v1.11",
            "talosVersion: contradicts TalosControlPlane demo",
        ),
        (
            "OpenStackCluster",
            "managedSecurityGroups.allNodesSecurityGroupRules",
            [RULE | {"protocol": "icmp", "portRangeMin": 8, "portRangeMax": 0}],
            "Rules[0]: Slipway admits all of ICMP or none",
        ),
        (
            "OpenStackCluster",
            "managedSecurityGroups.allNodesSecurityGroupRules",
            [RULE | {"protocol": "tcp", "portRangeMax": 443}],
            "Rules[0]: portRangeMax needs a portRangeMin",
        ),
        (
            "OpenStackCluster",
            "managedSecurityGroups.allNodesSecurityGroupRules",
            [RULE | {"direction": "Egress"}],
            "direction: must be ingress or egress",
        ),
        ("OpenStackCluster", "identityRef.cloudName", "other", "is not YAML with clouds.other.auth"),
        ("OpenStackMachineTemplate", "template.spec.image.filter.description", "a", "description: Slipway does not"),
        (
            "OpenStackMachineTemplate",
            "template.spec.ports",
            [{"network": {"id": "a"}}],
            "ports[0]: must be a plain port",
        ),
    ],
)
def test_a_fault_names_its_field(kind, field, given, message):
    faults = "\n".join(translated(edit(cluster_objects(pair_with(kind)), kind, field, given)).faults)
    assert message in faults and "s3cret" not in faults


@pytest.mark.parametrize("kind", MAPPED, ids=lambda kind: kind.name)
def test_no_value_of_any_field_crashes_the_translation(kind):
    pair = pair_with(kind.name)
    for field in kind.field_map.fields:
        for value in ("text", 7, True, ["text"], [{"name": {}}], {"name": ["text"]}):
            translation = translated(edit(cluster_objects(pair), kind.name, field, value))
            assert translation.faults or translation.variables["slipway_version"]


def test_three_openstack_versions_give_one_definition():
    alpha, *betas = (
        translated(in_openstack_version(cluster_objects("openstack-rke2"), version))
        for version in KINDS["OpenStackCluster"].versions
    )
    assert [each.variables for each in betas] == [alpha.variables] * 2
    assert definition_of(alpha).openstack.network.mtu == 1400


def test_defaults_that_differ_between_versions():
    objects = in_openstack_version(cluster_objects("openstack-rke2"), "v1alpha7")
    edit(objects, "OpenStackCluster", "apiServerLoadBalancer", {"provider": "ovn"})
    edit(objects, "RKE2ControlPlane", "agentConfig.version", objects["RKE2ControlPlane"]["spec"].pop("version"))
    definition = definition_of(translated(objects))
    assert not definition.openstack.load_balancer.enabled
    assert (definition.rke2.registration_method, definition.control_plane.drain_timeout) == ("internal-first", None)


def test_substitution():
    text = "${A} ${ A } ${B:=b} ${EMPTY:-${A}} ${B=} $A $${A}"
    assert substitute(text, {"A": "${B}", "EMPTY": ""}, "file") == "${B} ${B} b ${B}  $A ${A}"
    with pytest.raises(InvalidDefinition, match="file: no value for A, B;"):
        substitute("${B} ${A}", {}, "file")
    with pytest.raises(InvalidDefinition, match="file, line 2: only"):
        substitute("\n${A/x/y}", {"A": "x"}, "file")


class Placeholders(dict):
    def __contains__(self, _):
        return True

    def get(self, name, _=None):
        return (
            "3" if name.endswith("COUNT") else "v1.34.3" if name.endswith("VERSION") else name.lower().replace("_", "-")
        )


@pytest.mark.parametrize(
    ("file", "faults"),
    [
        ("talos-hetzner", [*["talosVersion: must be a Talos version from v1.9"] * 2, "there is no Secret hetzner"]),
        (
            "rke2-openstack",
            [
                "s3CredentialSecret: there is no Secret etcd-backup-secret",
                "no OpenStackMachineTemplate cluster-name-controlplane",
                "Secret cluster-name-cloud-config is in the namespace cluster-name, not in namespace",
            ],
        ),
    ],
)
def test_published_manifests_fail_for_their_own_faults(specs, file, faults):
    text = substitute((specs.parent / f"manifests/{file}-cluster-template.yaml").read_text(), Placeholders(), file)
    (translation,) = translate_all(Objects(objects_in(text, file), "default"))
    assert len(translation.faults) == len(faults), translation.faults
    assert all(expected in found for expected, found in zip(faults, translation.faults, strict=True))


def test_every_mapped_path_is_in_an_upstream_schema(specs):
    def paths(schema, prefix=""):
        for key, inner in schema.get("properties", {}).items():
            yield prefix + key
            yield from paths(inner, f"{prefix}{key}.")

    known = {}
    for file in (specs / "crds").glob("*.yaml"):
        spec = yaml.load(file.read_bytes(), yaml.CSafeLoader)["spec"]
        for version in spec["versions"]:
            schema = version["schema"]["openAPIV3Schema"]["properties"]["spec"]
            known.setdefault(spec["names"]["kind"], set()).update(paths(schema))
    unknown = {(kind.name, path) for kind in MAPPED for path in kind.field_map.fields if path not in known[kind.name]}
    # These are of versions whose schemas are not published any more, or not yet; the bastion has both spellings' keys.
    excused = ("agentConfig.version", "template.spec.agentConfig.version", "template.metadata", "bastion.")
    assert {
        (kind, path)
        for kind, path in unknown
        if not path.startswith(excused) and not (kind == "TalosControlPlane" and path.startswith("machineTemplate"))
    } == set()
