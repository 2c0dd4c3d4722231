"""What must hold of any cloud's CSI driver once it is installed."""

import json

from tests.support.cluster import eventually


def assert_storage_is_wired(cluster, prefix):
    def running(name):
        pods = cluster.get("pods", "-n", "kube-system", "-l", f"app={prefix}-csi-{name}")["items"]
        return {pod["spec"]["nodeName"]: pod["spec"] for pod in pods if pod["status"]["phase"] == "Running"}

    eventually(lambda: running("node").keys() == cluster.nodes().keys(), "the driver on every Node")
    ((place, controller),) = eventually(lambda: running("controller"), "the driver's controller").items()
    node = running("node")[place]
    assert place in cluster.machines("control-plane") and not controller.get("hostNetwork")
    assert node["hostNetwork"] and "secret" not in json.dumps(node).lower()
    for pod in (controller, node):
        assert_references_resolve(cluster, pod)
    driver = cluster.get(f"storageclass/{prefix}-volumes")["provisioner"]
    assert cluster.get(f"csidriver/{driver}")["spec"]["attachRequired"]
    assert f"--kubelet-registration-path=/var/lib/kubelet/plugins/{driver}/socket" in node["containers"][1]["args"]
    account = f"--as=system:serviceaccount:kube-system:{controller['serviceAccountName']}"
    allowed = cluster.kubectl("auth", "can-i", "--list", account)
    assert "volumeattachments.storage.k8s.io/status" in allowed and "secrets" not in allowed


def assert_references_resolve(cluster, pod):
    """Each variable from a Secret has its key there, and each file that the driver is told to read is mounted."""

    def keys(kind, name):
        return cluster.get(kind, name, "-n", "kube-system")["data"]

    driver, files = pod["containers"][0], set()
    for volume in pod["volumes"]:
        source = ("secret", volume["secret"]["secretName"]) if "secret" in volume else None
        source = ("configmap", volume["configMap"]["name"]) if "configMap" in volume else source
        for mount in driver["volumeMounts"]:
            if source and mount["name"] == volume["name"]:
                files.update(f"{mount['mountPath']}/{key}" for key in keys(*source))
    for variable in driver.get("env", []):
        if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
            assert reference["key"] in keys("secret", reference["name"])
    settings = [flag.partition("=")[2] for flag in driver["args"]]
    settings += [variable.get("value", "") for variable in driver.get("env", [])]
    assert {each for each in settings if each.startswith("/etc/")} <= files
