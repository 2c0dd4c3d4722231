"""What each control-plane node puts into its cluster. Talos creates what is missing, and never updates."""

import asyncio
from functools import partial
from pathlib import Path

from sandbox.machines import processes, tasks
from sandbox.machines.kube.api import Api, ignoring
from sandbox.machines.machine import Machine
from sandbox.machines.talos.config import Config

FOLDER = "/system/manifests"
BOOTSTRAPPERS = "system:bootstrappers:nodes"
BOOTSTRAP_ROLES = {
    "system-bootstrap-node-bootstrapper": "system:node-bootstrapper",
    "system-bootstrap-approve-node-client-csr": "system:certificates.k8s.io:certificatesigningrequests:nodeclient",
}
URL_SETTINGS = ("cluster.extraManifests", "cluster.externalCloudProvider.manifests", "cluster.network.cni.urls")
LONGEST_DELAY = 15


async def apply(machine: Machine, config: Config, api: Api, kubeconfig: Path) -> None:
    await tasks.retry(machine, "manifests", partial(_admit_kubelets, config, api))
    for url in (url for setting in URL_SETTINGS for url in config.get(setting, [])):
        machine.log("manifests", f"the sandbox does not fetch {url}")
    inline = [manifest for manifest in config.get("cluster.inlineManifests", []) if manifest.get("contents")]
    if not inline:
        return
    for number, manifest in enumerate(inline):
        machine.disk.write(f"{FOLDER}/{number:03}.yaml", manifest["contents"])
    flags = {"kubeconfig": kubeconfig, "filename": machine.disk.path(FOLDER), "validate": "false"}
    delay = 1
    while problems := _problems(await processes.output(machine, "kubectl", flags, "create")):
        machine.log.changed("manifests", f"waiting: {problems[0]}")
        await asyncio.sleep(delay)
        delay = min(delay * 2, LONGEST_DELAY)
    machine.log("manifests", "applied")


def _problems(output: str) -> list[str]:
    lines = output.splitlines()
    return [line for line in lines if not (line.endswith((" created", "already exists")) or line.startswith("Warning"))]


async def _admit_kubelets(config: Config, api: Api) -> None:
    token_id, _, secret = config.get("cluster.token", "").partition(".")
    token = {
        "metadata": {"name": f"bootstrap-token-{token_id}"},
        "type": "bootstrap.kubernetes.io/token",
        "stringData": {
            "token-id": token_id,
            "token-secret": secret,
            "usage-bootstrap-authentication": "true",
            "auth-extra-groups": BOOTSTRAPPERS,
        },
    }
    for name, role in BOOTSTRAP_ROLES.items():
        binding = {
            "metadata": {"name": name},
            "subjects": [{"kind": "Group", "name": BOOTSTRAPPERS}],
            "roleRef": {"kind": "ClusterRole", "name": role},
        }
        with ignoring(409):
            await api.create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding)
    with ignoring(409):
        await api.create("/api/v1/namespaces/kube-system/secrets", token)
