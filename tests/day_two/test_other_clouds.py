"""Storage, Cilium and the bastion on OpenStack and STACKIT."""

import json
import os
import re
import shutil

import pytest

from tests.day_two.manual import adopt, block, follow, package, prod_cluster, repository, shell, write_chart
from tests.day_two.storage import assert_storage_is_wired
from tests.support.hetzner import succeeded
from tests.support.lifecycle import assert_whole, deployment

pytestmark = pytest.mark.slow


def test_openstack_with_rke2s_cilium_and_a_bastion(tmp_path):
    with prod_cluster("openstack-rke2", tmp_path) as prod:
        bastion = {"enabled": True, "type": "small", "image": "ubuntu-24.04", "allowed_cidrs": ["203.0.113.0/24"]}
        adopt(prod, "Use Cilium on RKE2")
        prod.define(openstack={"bastion": bastion}, workers={"general": {"replicas": 1}}).apply()
        rules = prod.sandbox.openstack("network", "GET", "/security-group-rules")["security_group_rules"]
        assert 4240 in [rule["port_range_min"] for rule in rules]
        assert_storage_is_wired(prod, "cinder")

        (tmp_path / "machines.yml").write_text(block("Run your own playbooks on the machines", "yaml"))
        (worker,) = prod.machines("general")
        host = json.loads(shell(prod, f"ansible-inventory -i machines.yml --host {worker} 2>/dev/null"))
        # With -G, ssh prints its settings and dials nothing.
        settings = shell(prod, f"ssh -G -F none {host['ansible_ssh_common_args']} {host['ansible_host']}")
        assert f"proxyjump ubuntu@{prod.call('openstack_bastion')['address']}\n" in re.sub(r"[][]", "", settings)
        assert f"hostname {prod.state['machines'][worker]['addresses'][0]}\n" in settings

        changes = succeeded(prod.define(addons={"storage": {"parameters": {"availability": "nova"}}}).call("addons"))
        assert [each["kind"] for each in changes["changes"]] == ["ConfigMap", "Deployment", "StorageClass"]
        assert "ignore-volume-az=true" in prod.kubectl("describe", "configmap/cinder-csi-settings", "-n", "kube-system")


def test_stackit_with_cilium_on_talos(tmp_path):
    archives = tmp_path / "repository"
    archives.mkdir()
    if real := os.environ.get("SLIPWAY_CILIUM_CHART"):
        shutil.copy(real, archives)
    else:
        agent = deployment("cilium", None, hostNetwork=True, tolerations=[{"operator": "Exists"}])
        del agent["spec"]["replicas"]
        package(write_chart(tmp_path / "cilium", "1.18.12", agent=json.dumps(agent | {"kind": "DaemonSet"})), archives)

    with prod_cluster("stackit-talos", tmp_path) as prod, repository(archives) as url:
        adopt(prod.define(workers={"general": {"replicas": 1}}), "Use Cilium on Talos", url)
        assert "create Helm release kube-system/cilium" in prod.plan().text
        assert "successfully rolled out" in follow(prod, "Use Cilium on Talos")
        assert_whole(prod)
        assert_storage_is_wired(prod, "stackit")

        (member,) = prod.machines("control-plane")
        prod.run("replace", "-e", f"slipway_replace={member}")
        assert member not in prod.servers()
        assert_whole(prod)
        assert prod.apply().changed == 0
