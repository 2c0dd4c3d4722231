"""A cluster on the sandbox's STACKIT, and the cloud controller in it."""

import base64
import json
import subprocess
from pathlib import Path
from typing import Any

import yaml

from sandbox import binaries
from sandbox.stackit.catalogue import PROJECT_IDS
from tests.support.sandbox import Sandbox
from tests.support.stackit import eventually, server_body

NAME = "stackit-cloud-controller-manager"
SCRIPT = """
mkdir -p /etc/rancher/rke2/config.yaml.d
printf 'kubelet-arg: [provider-id=openstack:///%s]' "$(cloud-init query instance_id)" \\
    > /etc/rancher/rke2/config.yaml.d/id.yaml
curl -sfL https://get.rke2.io | INSTALL_RKE2_VERSION=v1.34.3+rke2r1 sh -
systemctl enable --now rke2-server.service
"""
POD = {"containers": [{"name": "c", "image": "i"}], "tolerations": [{"operator": "Exists"}]}
DEPLOYMENT = {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}, "spec": POD}}


def test_the_controller_needs_its_configuration_and_key_then_serves_nodes_and_services(tmp_path: Path) -> None:
    machine = tmp_path / "machines" / "one"

    def kubectl(command: str, stdin: str = "") -> str:
        options = [f"--kubeconfig={machine}/disk/etc/rancher/rke2/rke2.yaml", f"--cache-dir={tmp_path}/cache"]
        argv = [str(binaries.path("kubectl")), *options, "--namespace=kube-system", *command.split()]
        return subprocess.check_output(argv, input=stdin, text=True, timeout=60)

    def apply(kind: str, name: str, version: str = "v1", **fields: Any) -> None:
        kubectl("apply -f -", json.dumps({"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}))

    def await_log(text: str) -> None:
        eventually(lambda: text in (machine / "log").read_text(), timeout=120)

    with Sandbox.up(tmp_path) as sandbox:
        network = sandbox.stackit("iaas", "POST", "/networks", {"name": "net"})["id"]
        config = {"path": "/etc/rancher/rke2/config.yaml", "content": "cloud-provider-name: external"}
        user_data = "#cloud-config\n" + yaml.safe_dump({"write_files": [config], "runcmd": [SCRIPT]})
        body = server_body("one", network, userData=base64.b64encode(user_data.encode()).decode())
        server = sandbox.stackit("iaas", "POST", "/servers", body)
        await_log("it has no Deployment")
        apply("Deployment", NAME, "apps/v1", spec=DEPLOYMENT)
        await_log("no key cloud.yaml")
        settings = {
            "global": {"projectId": PROJECT_IDS["main"], "region": "eu01"},
            "loadBalancer": {"networkId": network, "extraLabels": {"cluster": "a"}},
        }
        apply("ConfigMap", "stackit-cloud-config", data={"cloud.yaml": yaml.safe_dump(settings)})
        await_log("no key sa_key.json")
        apply("Secret", "stackit-cloud-secret", stringData={"sa_key.json": sandbox.stackit_keys["other_project"]})
        await_log("the cloud rejects")
        assert "uninitialized" in kubectl("get node one -o jsonpath={.spec.taints}")

        apply("Secret", "stackit-cloud-secret", stringData={"sa_key.json": sandbox.stackit_keys["read_write"]})
        eventually(lambda: "uninitialized" not in kubectl("get node one -o jsonpath={.spec.taints}"), timeout=60)
        node = json.loads(kubectl("get node one -o json"))
        assert node["spec"]["providerID"] == f"openstack:///{server['id']}"
        assert node["metadata"]["labels"]["topology.kubernetes.io/zone"] == "eu01-m"
        assert {"type": "InternalIP", "address": "10.0.0.2"} in node["status"]["addresses"]

        apply("Service", "web", spec={"type": "LoadBalancer", "ports": [{"port": 8080}]})
        address = eventually(lambda: kubectl("get service web -o jsonpath={.status.loadBalancer.ingress[0].ip}"), 60)
        (balancer,) = sandbox.stackit("loadbalancer", "GET", "/load-balancers")["loadBalancers"]
        assert balancer["name"] == f"k8s-svc-{kubectl('get service web -o jsonpath={.metadata.uid}')}-web"
        assert (balancer["labels"], balancer["externalAddress"]) == ({"cluster": "a"}, address)
        kubectl("delete service web")
        eventually(lambda: sandbox.stackit("loadbalancer", "GET", "/load-balancers") == {})
