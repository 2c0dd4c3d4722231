"""Faults that only the sandbox can inject, and whole clusters, which only it can boot."""

import pytest

from tests.support.cluster import checked_cluster, eventually
from tests.support.openstack import SMALL, changes, on_the_sandbox
from tests.support.sandbox import Sandbox


@on_the_sandbox
def test_lost_replies_make_no_duplicate(cluster, console, sandbox):
    for path in (
        "networks",
        "subnets",
        "routers",
        "security-groups",
        "loadbalancers",
        "floatingips",
        "ports",
        "servers",
    ):
        sandbox.inject("lost_reply", method="POST", path=f"/{path}$")
    cluster.build()
    cluster.run("machine", machine=cluster.name, **SMALL)
    assert sandbox.pending_faults() == []
    names = [(kind, name) for kind, name, _ in console.inventory() if name or kind == "floatingips"]
    assert len(names) == len(set(names))


@on_the_sandbox
def test_failed_load_balancer_of_a_new_cluster_is_replaced(cluster, console, sandbox):
    cluster.build("network")
    sandbox.inject("failed_action", method="POST", path="/loadbalancers$")
    first = cluster.run("load_balancer")
    eventually(lambda: console.all("loadbalancers", provisioning_status="ERROR"), "the load balancer to fail")
    second = cluster.converge("load_balancer")
    assert changes(second) == ["remove load balancer", "create load balancer", "change floating IP"]
    assert second["endpoint"] == first["endpoint"]


@pytest.fixture
def idle(tmp_path):
    with (
        Sandbox.up(tmp_path / "sandbox", machines=False) as box,
        checked_cluster(box, "openstack-rke2", tmp_path) as demo,
    ):
        yield demo


def build(demo):
    for module in ("openstack_network", "openstack_security_groups", "openstack_load_balancer"):
        demo.call(module)
    eventually(lambda: demo.call("cluster_bootstrap", timeout=1) and len(demo.servers()) == 5, "the servers")


def test_quota_is_checked_before_the_first_write(idle):
    idle.define(openstack={"machines": {"server_group_policy": "soft-anti-affinity"}})
    for resource, short, enough, complaint in (
        ("cores", 9, 10, "cores: 10 needed, room for 9"),
        ("security_group_rule", 30, 100, "security_group_rule: 35 needed, room for 26"),
        ("floatingip", 0, 1, "floatingip: 1 needed"),
        ("loadbalancer", 0, 1, "loadbalancer: 1 needed"),
        ("server_groups", 1, 2, "server_group: 2 needed"),
        ("server_group_members", 2, 3, "members of one server group: 3 needed"),
    ):
        idle.sandbox.inject("limit", resource=resource, value=short)
        result = idle.call("cluster_record")
        assert result["reason"] == "QuotaExceeded"
        assert complaint in result["msg"]
        idle.sandbox.inject("limit", resource=resource, value=enough)
    assert "no room for a rollout's surge" in idle.call("cluster_record")["warnings"][0]
    build(idle)
    assert not idle.call("cluster_record").get("failed")
    assert "cores: 2 needed" in idle.define(workers={"general": {"image": "tiny"}}).call("cluster_record")["msg"]
    assert not idle.define(workers={"general": {"max_surge": 0}}).call("cluster_record").get("failed")


@pytest.mark.parametrize("host", [None, "localhost"])
def test_lost_load_balancer_comes_back_and_a_lost_floating_ip_needs_a_name(idle, host):
    def lose(service, path, query=""):
        (found,) = idle.sandbox.openstack(service, "GET", path)[path.rpartition("/")[2]]
        idle.sandbox.openstack(service, "DELETE", f"{path}/{found['id']}{query}")

    build(idle.define(endpoint={"host": host}))
    address = idle.call("openstack_load_balancer")["address"]
    lose("load-balancer", "/lbaas/loadbalancers", "?cascade=true")
    again = idle.call("openstack_load_balancer")
    assert (changes(again), again["address"]) == (["create load balancer", "change floating IP"], address)

    lose("network", "/floatingips")
    result = idle.call("openstack_load_balancer")
    if host:
        assert result["warnings"] == [f"demo: point localhost at the new load balancer, {result['address']}"]
    else:
        assert result["reason"] == "EndpointLost"
        assert idle.sandbox.openstack("network", "GET", "/floatingips")["floatingips"] == []


def test_servers_in_error_report_the_fault_and_leave_no_port(idle):
    idle.sandbox.inject("no_capacity", location="az1")
    idle.define(control_plane={"replicas": 1}, workers={"general": {"replicas": 0}})
    assert "No valid host" in idle.apply(succeeds=False).text.rpartition("not finished")[2]
    assert [each for each in idle.sandbox.resources() if "control-plane-" in each["name"]] == []


def test_zones_of_the_control_plane(idle):
    def planned_zones():
        planned = idle.call("cluster_bootstrap", check=True)["changes"]
        details = [each["detail"] for each in planned if each["action"] == "create"]
        return [detail.partition(" in ")[2].rpartition(" (")[0] for detail in details]

    assert planned_zones() == ["az1", "az2", "az3", "az1", "az2"]
    idle.define(openstack={"control_plane_omit_zone": True})
    assert planned_zones() == ["(any zone)"] * 3 + ["az1", "az2"]
    idle.define(control_plane={"zones": ["az3", "az2"]})
    assert planned_zones() == ["az3", "az2", "az3", "az1", "az2"]
    assert "no available zone 'az4'" in idle.define(openstack={"availability_zones": "az2,az3,az4"}).refusal()


@pytest.mark.slow
def test_floating_ip_follows_a_healthy_machine(tmp_path):
    def holder():
        (address,) = box.openstack("network", "GET", "/floatingips")["floatingips"]
        return box.openstack("network", "GET", f"/ports/{address['port_id']}")["port"]

    with Sandbox.up(tmp_path / "sandbox") as box, checked_cluster(box, "openstack-rke2", tmp_path) as demo:
        settings = {"load_balancer": {"enabled": False}, "api": {"allowed_cidrs": ["192.0.2.0/24"]}}
        demo.define(openstack=settings | {"control_plane_omit_zone": True}, health={"unhealthy_after": 5})
        demo.define(workers={"general": {"replicas": 1}}).apply()
        assert demo.apply().writes == []
        first = holder()
        box.crash(dead := first["name"].partition(".")[0])
        demo.apply()
        assert holder()["id"] != first["id"]
        assert (len(demo.nodes()), dead in demo.nodes()) == (4, False)

        box.openstack("network", "PUT", f"/ports/{holder()['id']}", {"port": {"security_groups": []}})
        assert "put back in its security group" in demo.apply().text
        demo.destroy()
        assert box.resources() == []
