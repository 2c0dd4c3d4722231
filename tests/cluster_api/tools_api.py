"""The API that holds live objects, as a user handles it: with kubectl and the playbooks."""

import json
import os
import subprocess

from tests.cluster_api.manifests import as_yaml
from tests.support.cluster import BIN, ROOT
from tests.support.state_api import encoded

EVERYTHING = "clusters,machinedeployments,machinehealthchecks,machines,hetznerclusters,hcloudmachinetemplates"
EVERYTHING += ",openstackclusters,openstackmachinetemplates,stackitclusters,stackitmachinetemplates"
EVERYTHING += ",rke2controlplanes,rke2configtemplates,taloscontrolplanes,talosconfigtemplates,secrets"


def ansible(program, folder, *arguments, env=None):
    ours = {"ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".dev"), "ANSIBLE_HOME": str(folder / "ansible")}
    command = [BIN / f"ansible-{program}", *arguments]
    env = {**os.environ, **ours, **(env or {})}
    return subprocess.run(
        command, env=env, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900
    )


class Tools:
    namespace = "clusters"

    def __init__(self, api, folder):
        self.folder = folder
        self.address = api.address
        files = {"client-certificate-data": api.admin.certificate, "client-key-data": api.admin.key}
        self.admin = api.kubeconfig({key: encoded(path.read_text()) for key, path in files.items()})
        for name in ("clusters", "slipway"):
            self.kubectl("create", "namespace", name)
        self.kubectl("apply", "--namespace=slipway", "-f", ROOT / "examples/state/role.yml")
        self.kubectl("apply", "-f", ROOT / "examples/cluster-api/role.yml")
        token = self.kubectl("create", "token", "slipway", "--namespace=slipway", "--duration=2h").strip()
        self.account = api.kubeconfig({"token": token})
        """Has only the Roles that users are given."""

    def kubectl(self, *arguments, stdin=None):
        command = [BIN / "kubectl", f"--kubeconfig={self.admin}", f"--cache-dir={self.folder / 'kubectl'}"]
        done = subprocess.run(
            [*command, f"--namespace={self.namespace}", *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def install_ours(self, *arguments):
        done = ansible(
            "playbook", self.folder, "slipway.cluster.install_crds", *arguments, env={"KUBECONFIG": self.admin}
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    def install_upstream(self, specs):
        for file in sorted((specs / "crds").glob("*.yaml")):
            if "v1alpha7" not in file.name:
                self.kubectl("create", "-f", file)
        self.kubectl("wait", "crd", "--all", "--for=condition=Established")

    def apply(self, *clusters):
        self.kubectl("apply", "-f", "-", stdin=as_yaml(*clusters))

    def get(self, *arguments):
        return json.loads(self.kubectl("get", "-o", "json", *arguments))

    def names(self, *arguments):
        return self.kubectl("get", "-o", "name", *arguments).split()

    def wait(self, what, *conditions):
        for condition in conditions:
            self.kubectl("wait", what, f"--for={condition}", "--timeout=400s")
