"""Real machines on the sandbox's OpenStack, with its cloud controller."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from sandbox import binaries
from tests.support.openstack_sandbox import Tenant, address_of
from tests.support.sandbox import Sandbox

NAME = "openstack-cloud-controller-manager"
CONTAINER = {
    "name": NAME,
    "image": "unused",
    "args": ["--cluster-name=$(CLUSTER_NAME)"],
    "env": [{"name": "CLUSTER_NAME", "value": "prod"}],
}
POD = {
    "metadata": {"labels": {"app": NAME}},
    "spec": {"containers": [CONTAINER], "tolerations": [{"operator": "Exists"}]},
}
CONTROLLER = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": NAME, "namespace": "kube-system"},
    "spec": {"selector": {"matchLabels": {"app": NAME}}, "template": POD},
}


def user_data(kind: str, **config: object) -> str:
    files = {
        "/etc/rancher/rke2/config.yaml": {"token": "secret", "cloud-provider-name": "external", **config},
        "/var/lib/rancher/rke2/server/manifests/controller.yaml": CONTROLLER,
    }
    commands = [
        f"curl -sfL https://get.rke2.io | INSTALL_RKE2_VERSION=v1.33.4+rke2r1 INSTALL_RKE2_TYPE={kind} sh -",
        f"systemctl enable --now rke2-{kind}.service",
    ]
    written = [{"path": path, "content": yaml.safe_dump(content)} for path, content in files.items()]
    return "#cloud-config\n" + yaml.safe_dump({"write_files": written, "runcmd": commands})


def test_nodes_join_through_a_floating_ip_and_a_service_gets_a_load_balancer(tmp_path: Path) -> None:
    def log(name: str) -> str:
        return (tmp_path / "machines" / name / "log").read_text()

    def until(check: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + 120
        while not (result := check()):
            assert time.monotonic() < deadline, log("cp") + log("worker")
            time.sleep(0.2)
        return result

    with Sandbox.up(tmp_path) as sandbox:
        tenant = Tenant(sandbox)
        tenant.admit(remote_group_id=tenant.group)
        for port in (6443, 9345):
            tenant.admit(port)
        floating = tenant.create("floatingip", floating_network_id=tenant.public)
        endpoint = floating["floating_ip_address"]
        server = tenant.server("cp", user_data("server", **{"tls-san": [endpoint]}))
        sandbox.openstack("network", "PUT", f"/floatingips/{floating['id']}", {"floatingip": {"port_id": server["id"]}})
        worker = tenant.server("worker", user_data("agent", server=f"https://{endpoint}:9345"))

        def kubectl(*arguments: str) -> str:
            config = tmp_path / "machines/cp/disk/etc/rancher/rke2/rke2.yaml"
            options = [f"--kubeconfig={config}", f"--server=https://{endpoint}:6443", f"--cache-dir={tmp_path}/cache"]
            command = [str(binaries.path("kubectl")), *options, "--namespace=kube-system", *arguments]
            return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=60, check=True).stdout

        def balancers() -> list[str]:
            return [each["name"] for each in sandbox.resources() if each["kind"] == "load_balancer"]

        until(lambda: "registered Node" in log("worker") and "no key cloud.conf in Secret cloud-config" in log("cp"))
        user = sandbox.openstack("compute", "GET", f"/servers/{server['device_id']}")["server"]["user_id"]
        path, body = f"/users/{user}/application_credentials", {"application_credential": {"name": "prod"}}
        credential = sandbox.openstack("identity", "POST", path, body)["application_credential"]
        auth = yaml.safe_load(Path(sandbox.env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"]["sandbox"]["auth"]
        lines = [f"application-credential-{key}={credential[key]}" for key in ("id", "secret")]
        cloud_conf = "\n".join(["[Global]", f"auth-url={auth['auth_url']}", *lines])
        kubectl("create", "secret", "generic", "cloud-config", f"--from-literal=cloud.conf={cloud_conf}")

        until(lambda: "uninitialized" not in kubectl("get", "nodes", "--output=json"))
        node = json.loads(kubectl("get", "node", "worker", "--output=json"))
        assert node["spec"]["providerID"] == f"openstack:///{worker['device_id']}"
        assert {"type": "InternalIP", "address": address_of(worker)} in node["status"]["addresses"]

        kubectl("create", "service", "loadbalancer", "web", "--tcp=8080")
        address = until(lambda: kubectl("get", "service", "web", "--output=jsonpath={..ingress[0].ip}"))
        assert balancers() == ["kube_service_prod_kube-system_web"]
        assert address in [each["name"] for each in sandbox.resources()]
        kubectl("delete", "service", "web")
        assert balancers() == []
        assert address not in [each["name"] for each in sandbox.resources()]

        sandbox.crash("worker")
        assert sandbox.openstack("compute", "GET", f"/servers/{worker['device_id']}")["server"]["status"] == "ACTIVE"
        sandbox.openstack("compute", "DELETE", f"/servers/{worker['device_id']}")
        until(lambda: "deleted Node worker" in log("cp"))
