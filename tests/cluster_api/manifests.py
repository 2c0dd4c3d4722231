"""Clusters as Cluster API objects, in the versions that upstream's CRDs store."""

import copy
import json
from pathlib import Path

import yaml
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.kinds import CLOUDS, DISTRIBUTIONS, KINDS
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.objects import Objects
from ansible_collections.slipway.cluster.plugins.module_utils.cluster_api.translation import translate_all
from ansible_collections.slipway.cluster.plugins.module_utils.model.definition import Definition

PROJECT = "5a4db0c5-0000-4000-8000-000000000001"
IMAGES = {"rke2": "ubuntu-24.04", "talos": "talos-v1.12"}
STACKIT_IMAGES = {"rke2": "1a6e0000-0000-4000-8000-000000000001", "talos": "1a6e0000-0000-4000-8000-000000000002"}
KEY = '{"credentials": {"privateKey": "s3cret"}}'
CLOUDS_YAML = "clouds: {main: {auth: {auth_url: 'https://keystone.example', password: s3cret}, region_name: one}}"


def make(kind, name, spec, version=None):
    version = version or ("v1beta1" if kind.startswith("H") else KINDS[kind].versions[-1])
    return {"apiVersion": f"{KINDS[kind].group}/{version}", "kind": kind, "metadata": {"name": name}, "spec": spec}


def secret(name, **data):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}


def ref(kind, name):
    return {"apiGroup": KINDS[kind].group, "kind": kind, "name": name}


def _credentials(cloud, env):
    if cloud == "hetzner":
        return {"hcloud": env["HCLOUD_TOKEN"] if env else "s3cret"}
    if cloud == "stackit":
        return {"serviceaccount.json": Path(env["STACKIT_SERVICE_ACCOUNT_KEY_PATH"]).read_text() if env else KEY}
    if not env:
        return {"clouds.yaml": CLOUDS_YAML}
    entry = yaml.safe_load(Path(env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"]["sandbox-tls"]
    return {"cacert": Path(entry.pop("cacert")).read_text(), "clouds.yaml": json.dumps({"clouds": {"main": entry}})}


def _infrastructure(cloud, distribution, name):
    """The cluster's spec, and a machine's."""
    if cloud == "hetzner":
        return {
            "controlPlaneRegions": ["fsn1", "nbg1"],
            "controlPlaneEndpoint": {"host": "", "port": 6443},
            "hcloudNetwork": {"enabled": True},
            "sshKeys": {},
            "hetznerSecretRef": {"name": name, "key": {"hcloudToken": "hcloud"}},
        }, {"type": "cx33", "imageName": IMAGES[distribution]}
    if cloud == "openstack":
        return {
            "identityRef": {"name": name, "cloudName": "main"},
            "managedSubnets": [{"cidr": "10.6.0.0/24"}],
            "managedSecurityGroups": {},
            "apiServer": {"managedLoadBalancer": {"enabled": True}},
        }, {"flavor": {"filter": {"name": "medium"}}, "image": {"filter": {"name": IMAGES[distribution]}}}
    return {
        "projectID": PROJECT,
        "region": "eu01",
        "credentialsSecretRef": {"name": name},
        "apiServerLoadBalancer": {"enabled": True},
    }, {"machineType": "c2i.4", "imageID": STACKIT_IMAGES[distribution]}


def cluster_objects(pair="hetzner-rke2", name="demo", env=None, workers=1):
    """By kind. With a sandbox's `env`, the Secret has its credentials."""
    cloud, distribution = pair.split("-")
    infrastructure, template = next((kind, template) for kind, (each, template) in CLOUDS.items() if each == cloud)
    control_plane, config = next(
        (kind, config) for kind, (each, config) in DISTRIBUTIONS.items() if each == distribution
    )
    cluster_spec, machine_spec = _infrastructure(cloud, distribution, f"{name}-cloud")
    version = "v1.34.3+rke2r1" if distribution == "rke2" else "v1.34.3"
    if distribution == "rke2":
        own = {
            "machineTemplate": {"spec": {"infrastructureRef": ref(template, name)}},
            "rolloutStrategy": {"type": "RollingUpdate"},
        }
        worker = {"agentConfig": {"nodeLabels": ["tier=web"]}}
    else:
        own = {
            "infrastructureTemplate": {"kind": template, "name": name},
            "controlPlaneConfig": {"controlplane": {"generateType": "controlplane", "talosVersion": "v1.12"}},
        }
        worker = {"generateType": "worker", "strategicPatches": ["machine: {nodeLabels: {tier: web}}"]}
    machine = {
        "clusterName": name,
        "version": version,
        "infrastructureRef": ref(template, name),
        "bootstrap": {"configRef": ref(config, name)},
    }
    selector = {"clusterName": name, "selector": {"matchLabels": {"cluster.x-k8s.io/cluster-name": name}}}
    references = {"infrastructureRef": ref(infrastructure, name), "controlPlaneRef": ref(control_plane, name)}
    objects = [
        make("Cluster", name, references),
        make(infrastructure, name, cluster_spec),
        make(template, name, {"template": {"spec": machine_spec}}),
        make(control_plane, name, {"replicas": 1, "version": version, **own}),
        make(config, name, {"template": {"spec": worker}}),
        make("MachineDeployment", f"{name}-general", {**selector, "replicas": workers, "template": {"spec": machine}}),
        make("MachineHealthCheck", name, copy.deepcopy(selector)),
        secret(f"{name}-cloud", **_credentials(cloud, env)),
    ]
    return {each["kind"]: each for each in objects}


def in_openstack_version(objects, version):
    """One cluster with many of the settings that the versions spell differently."""
    name = objects["Cluster"]["metadata"]["name"]
    identity, subnet = {"name": f"{name}-cloud", "cloudName": "main"}, {"dnsNameservers": ["192.0.2.53"]}
    balancer, later = {"additionalPorts": [8443]}, {"managedSubnets": [{"cidr": "10.7.0.0/24", **subnet}]}
    later |= {"identityRef": identity, "managedSecurityGroups": {"allowAllInClusterTraffic": True}}
    disk = {
        "image": {"filter": {"name": IMAGES["rke2"]}},
        "rootVolume": {"sizeGiB": 30},
        "serverMetadata": [{"key": "team", "value": "shop"}],
    }
    cluster, machine = {
        "v1alpha7": (
            {
                "cloudName": "main",
                "identityRef": {"kind": "Secret", "name": f"{name}-cloud"},
                "nodeCidr": "10.7.0.0/24",
                **subnet,
                "networkMtu": 1400,
                "managedSecurityGroups": True,
                "allowAllInClusterTraffic": True,
                "apiServerLoadBalancer": {"enabled": True, **balancer},
                "disableAPIServerFloatingIP": False,
            },
            {
                "flavor": "medium",
                "image": IMAGES["rke2"],
                "rootVolume": {"diskSize": 30},
                "serverMetadata": {"team": "shop"},
            },
        ),
        "v1beta1": (
            {**later, "networkMTU": 1400, "apiServerLoadBalancer": balancer, "disableAPIServerFloatingIP": False},
            {"flavor": "medium", **disk},
        ),
        "v1beta2": (
            {
                **later,
                "managedNetwork": {"mtu": 1400},
                "apiServer": {"managedLoadBalancer": balancer, "enableFloatingIP": True},
            },
            {"flavor": {"filter": {"name": "medium"}}, **disk},
        ),
    }[version]
    return objects | {
        "OpenStackCluster": make("OpenStackCluster", name, cluster, version),
        "OpenStackMachineTemplate": make("OpenStackMachineTemplate", name, {"template": {"spec": machine}}, version),
    }


def edit(objects, kind, path, value):
    """Sets a dotted path under the object's `spec`."""
    *parents, last = path.split(".")
    holder = objects[kind]["spec"]
    for key in parents:
        holder = holder.setdefault(key, {})
    holder[last] = value
    return objects


def translated(objects, *more):
    (translation,) = translate_all(Objects(copy.deepcopy([*objects.values(), *more]), "default"))
    return translation


def definition_of(translation):
    """As a run would parse it, with a stand-in for each secret."""
    assert translation.faults == []
    text = json.dumps(translation.variables, default=lambda key: {"stand": "in"} if key.cloud else f"<{key.key}>")
    return Definition.parse(
        {key.removeprefix("slipway_"): value for key, value in json.loads(text).items()} | {"name": "a"}
    )


def as_yaml(*clusters):
    return yaml.dump_all(
        json.loads(json.dumps([each for objects in clusters for each in objects.values()])), Dumper=yaml.CSafeDumper
    )


def write_inventory(folder, *clusters, **settings):
    for name in ("inventory", "manifests"):
        (folder / name).mkdir(exist_ok=True)
    for objects in clusters:
        (folder / "manifests" / f"{objects['Cluster']['metadata']['name']}.yaml").write_text(as_yaml(objects))
    settings = {"plugin": "slipway.cluster.cluster_api", "manifests": ["../manifests"], **settings}
    (folder / "inventory/fleet.cluster_api.yml").write_text(yaml.safe_dump(settings))
    return folder / "inventory"
