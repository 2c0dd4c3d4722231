"""What a server puts into its cluster when it starts: RKE2's own objects, and the files in its manifests folder."""

import asyncio
from functools import partial
from pathlib import Path

from sandbox.machines import processes, tasks
from sandbox.machines.kube.api import Api, Object, ignoring
from sandbox.machines.machine import Machine
from sandbox.machines.rke2.config import DATA
from sandbox.machines.rke2.supervisor import SECRETS

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
LONGEST_DELAY = 15


async def apply(machine: Machine, api: Api, kubeconfig: Path) -> None:
    await tasks.retry(machine, "manifests", partial(_create_built_in, api))
    folder = machine.disk.path(f"{DATA}/server/manifests")
    if not any(path.suffix in (".yaml", ".yml", ".json") for path in folder.rglob("*")):
        return
    flags = {"kubeconfig": kubeconfig, "filename": folder, "field-manager": "rke2", "validate": "false"}
    delay = 1
    while await processes.run(machine, "kubectl", flags, "apply", "--server-side", "--force-conflicts", "--recursive"):
        machine.log.changed("manifests", f"waiting: {processes.last_words(machine, 'kubectl')}")
        await asyncio.sleep(delay)
        delay = min(delay * 2, LONGEST_DELAY)
    machine.log("manifests", "applied")


async def _create_built_in(api: Api) -> None:
    with ignoring(409):
        await api.create(SECRETS, {"metadata": {"name": "rke2-serving"}})
    for kind in ("HelmChart", "HelmChartConfig"):
        with ignoring(409):
            await api.create(DEFINITIONS, _helm_definition(kind))


def _helm_definition(kind: str) -> Object:
    """So that charts are accepted. Nothing installs them."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "metadata": {"name": f"{plural}.helm.cattle.io"},
        "spec": {
            "group": "helm.cattle.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
