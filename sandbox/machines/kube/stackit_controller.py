"""Stands in for STACKIT's cloud controller manager."""

import json

import yaml

from sandbox.fabric import Host
from sandbox.machines.kube.api import Api, Mirror, Object
from sandbox.machines.kube.cloud_controller import CloudController
from sandbox.machines.machine import Failure, Machine

CONFIG_MAP = "stackit-cloud-config"
REQUIRED = (("global", "projectId"), ("global", "region"), ("loadBalancer", "networkId"))


class StackitController(CloudController):
    name = "stackit-cloud-controller-manager"
    credential_source = "sa_key.json for the project and region in cloud.yaml"

    def __init__(self, machine: Machine, api: Api, nodes: Mirror, pods: Mirror) -> None:
        super().__init__(machine, api, nodes, pods)
        self._config_maps = Mirror(api, "/api/v1/namespaces/kube-system/configmaps", f"metadata.name={CONFIG_MAP}")
        self.watched.append(self._config_maps)

    def credential(self) -> str:
        given = {"config": self._config(), "key": self.secret("stackit-cloud-secret", "sa_key.json")}
        return json.dumps(given, default=str)

    def addresses(self, host: Host) -> dict[str, str]:
        return {"InternalIP": host.private_address or host.address, "Hostname": host.name}

    def provider_ids(self, host: Host) -> list[str]:
        return [host.provider_id, f"openstack:///{host.id}", f"openstack://{host.region}/{host.id}"]

    def balancer_key(self, service: Object) -> str:
        return f"k8s-svc-{service['metadata']['uid']}-{service['metadata']['name']}"[:63].rstrip("-")

    def _config(self) -> Object:
        text = next((each.get("data", {}).get("cloud.yaml") for each in self._config_maps), None)
        if text is None:
            raise Failure(f"idle: there is no key cloud.yaml in ConfigMap {CONFIG_MAP}")
        try:
            config = yaml.safe_load(text)
        except yaml.YAMLError as error:
            raise Failure(f"idle: cloud.yaml is not YAML: {error}") from error
        for section, key in REQUIRED:
            if not (isinstance(config, dict) and isinstance(config.get(section), dict) and config[section].get(key)):
                raise Failure(f"idle: {section}.{key} must be set in cloud.yaml")
        return dict(config)
