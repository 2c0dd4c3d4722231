"""Each module through check, create, no-op, drift, update and delete, on the sandbox and on real services."""

import os
from pathlib import Path

from tests.support.cluster import eventually
from tests.support.openstack import BASTION, SMALL, changes, details


def test_check_mode_writes_nothing(cluster, console):
    before = console.inventory()
    cluster.define(bastion=BASTION)
    planned = [
        change
        for module in ("network", "security_groups", "bastion", "load_balancer")
        for change in changes(cluster.run(module, check=True))
    ]
    assert {"create router", "create security group", "create bastion", "create load balancer"} <= set(planned)
    assert changes(cluster.run("machine", check=True, machine="one", **SMALL)) == ["create machine"]
    assert console.inventory() == before
    assert not Path(os.environ["SLIPWAY_STATE_DIR"]).exists()


def test_network(cluster, console):
    cluster.define(tags=["team"], network={"cidr": "10.9.0.0/24", "mtu": 1400, "dns_servers": ["192.0.2.53"]})
    made = cluster.converge("network")
    network, subnet, router = (console.one(kind, name=cluster.name) for kind in ("networks", "subnets", "routers"))
    assert (network["id"], network["mtu"], network["tags"]) == (made["network_id"], 1400, ["team"])
    assert (subnet["cidr"], subnet["dns_nameservers"]) == ("10.9.0.0/24", ["192.0.2.53"])
    assert router["external_gateway_info"]["network_id"] == console.one("networks", name="public")["id"]

    console.call("routers", "PUT", f"/{router['id']}/remove_router_interface", {"subnet_id": subnet["id"]})
    console.update("routers", router, external_gateway_info={})
    console.update("networks", network, name="renamed")
    cluster.define(network={"dns_servers": []})
    assert changes(cluster.converge("network")) == ["change router", "change subnet", "change subnet"]
    assert console.one("subnets", id=subnet["id"])["dns_nameservers"] == []
    assert console.one("ports", device_id=router["id"], network_id=network["id"])

    stranger = console.create("ports", network_id=network["id"], name="stranger")
    assert "the port stranger" in cluster.refusal("network", state="absent")
    console.delete("ports", stranger)
    assert changes(cluster.converge("network", state="absent"))[-1] == "remove network"


def test_brought_network_and_router_are_used_and_kept(clusters, console, brought):
    found, routed = clusters(), clusters()
    name = f"{found.name}-own"
    first, _ = (brought("networks", name=name) for _ in range(2))
    subnet = brought("subnets", network_id=first["id"], cidr="10.7.0.0/24", ip_version=4)
    assert "2 networks fit" in found.define(network={"existing": name}).refusal("network")
    assert "has no network" in found.define(network={"existing": "nowhere"}).refusal("network")
    console.call("networks", "PUT", f"/{first['id']}/tags", {"tags": [name]})
    found.settings["network"] = {"existing": {"name": name, "tags": [name]}}
    result = found.run("network")
    assert (result["changed"], result["subnet_id"], result["cidr"]) == (False, subnet["id"], "10.7.0.0/24")
    found.build("security_groups")
    assert found.run("machine", machine=found.name, **SMALL)["addresses"][0].startswith("10.7.0.")

    router = brought("routers", name=name)
    made = routed.define(network={"router": router["id"]}).converge("network")
    assert "create router" not in changes(made)
    assert console.one("ports", device_id=router["id"])["network_id"] == made["network_id"]


def test_security_groups(cluster, console):
    def rules(group):
        return console.one("security_groups", name=f"{cluster.name}-{group}")["security_group_rules"]

    cluster.sections = {"distribution": "rke2"}
    ids = cluster.converge("security_groups")["groups"]
    inbound = [each for group in ids for each in rules(group) if each["direction"] == "ingress"]
    assert {each["remote_ip_prefix"] for each in inbound} == {None, "10.6.0.0/24"}
    assert all(each["remote_ip_prefix"] or each["remote_group_id"] in ids.values() for each in inbound)
    assert {6443, 9345, 2379, 8472} <= {each["port_range_min"] for each in rules("control-plane")}
    assert len(inbound) + 4 <= 50, "two clusters fit the default quota"

    console.delete("security_group_rules", next(each for each in rules("worker") if each["port_range_min"] == 10250))
    ssh = {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
    console.create("security_group_rules", security_group_id=ids["worker"], direction="ingress", **ssh)
    repair = details(cluster.converge("security_groups"))
    assert "add tcp/10250" in repair
    assert "drop tcp/22 from 0.0.0.0/0" in repair

    own = [
        {"port": "1-65535", "cidrs": "192.0.2.0/24", "machines": "worker"},
        {"protocol": "icmp", "cidrs": ["::/0", "0.0.0.0/0"]},
        {"protocol": "vrrp", "peers": "control-plane", "machines": "control-plane"},
        {"protocol": "ipip", "peers": "worker"},
        {"direction": "out", "port": 443, "cidrs": "0.0.0.0/0", "machines": "worker"},
    ]
    cluster.define(security_groups={"rules": own, "allow_all_in_cluster": True}).converge("security_groups")
    outbound = {
        (each["protocol"], each["remote_ip_prefix"]) for each in rules("worker") if each["direction"] == "egress"
    }
    assert outbound == {("tcp", "0.0.0.0/0"), (None, "10.6.0.0/24")}
    assert changes(cluster.converge("security_groups", state="absent")) == ["remove security group"] * 2


def test_machine(cluster, console, brought):
    name, storage = f"{cluster.name}-one", brought("networks", name=f"{cluster.name}-storage")
    brought("subnets", network_id=storage["id"], cidr="10.7.0.0/24", ip_version=4)
    group = brought("security_groups", name=f"{cluster.name}-own")
    machines = {
        "root_volume": {"size": 2, "zone": "machine"},
        "volumes": [{"name": "data", "size": 1}],
        "ports": [{"network": storage["name"], "port_security": False}],
        "allowed_address_pairs": ["10.42.0.0/16"],
        "server_group_policy": "anti-affinity",
        "config_drive": True,
        "metadata": {"team": "blue"},
        "tags": ["own"],
    }
    cluster.define(machines=machines, tags=["all"], security_groups={"managed": False, "existing": [group["name"]]})
    options = {"machine": name, "zone": "az2", **SMALL}
    assert "did you mean 'small'" in cluster.refusal("machine", **options | {"type": "smal"})
    cluster.build("network")
    made = cluster.converge("machine", user_data="#cloud-config\n", **options)
    server, port = console.one("servers", name=name), console.one("ports", name=f"{name}.0")
    assert made["provider_id"] == f"openstack:///{server['id']}"
    assert (server["status"], server["OS-EXT-AZ:availability_zone"], server["image"]) == ("ACTIVE", "az2", "")
    assert server["config_drive"]
    assert server["metadata"]["team"] == "blue"
    assert {"all", "own"} <= set(server["tags"])
    assert (port["security_groups"], port["allowed_address_pairs"][0]["ip_address"]) == ([group["id"]], "10.42.0.0/16")
    assert made["addresses"][0] == port["fixed_ips"][0]["ip_address"]
    assert console.one("ports", name=f"{name}.1")["port_security_enabled"] is False
    assert console.one("volumes", name=f"{name}.root")["availability_zone"] == "az2"
    assert console.one("server_groups", members=[server["id"]])

    # The zone's one host is taken.
    cluster.define(machines={"volumes": []})
    assert "No valid host" in cluster.refusal("machine", **options | {"machine": f"{name}0"})
    cluster.run("machine", machine=f"{name}0", state="absent")

    console.call("servers", "POST", f"/{server['id']}/action", {"os-stop": None})
    eventually(lambda: console.all("servers", name=name, status="SHUTOFF"), "the server to stop")
    assert changes(cluster.converge("machine", **options)) == ["change machine"]
    assert "never rebuilt in place" in cluster.refusal("machine", **options | {"type": "medium"})
    assert "MachinesRemain" in cluster.refusal("network", state="absent")
    cluster.converge("machine", machine=name, state="absent")
    assert [each for each in console.inventory() if each[1].startswith(name)] == []


def test_bastion(cluster, console, brought):
    def holder(address):
        port = console.one("floatingips", floating_ip_address=address)["port_id"]
        return port and console.one("ports", id=port)["device_id"]

    assert "allowed_cidrs is required" in cluster.refusal("bastion", openstack={"bastion": {"enabled": True, **SMALL}})
    cluster.define(bastion=BASTION).build("network", "security_groups")
    first = cluster.converge("bastion")
    assert holder(first["address"]) == first["id"]
    group = console.one("security_groups", name=f"{cluster.name}-bastion")
    assert console.one("ports", device_id=first["id"])["security_groups"] == [group["id"]]

    address = console.one("floatingips", floating_ip_address=first["address"])
    console.update("floatingips", address, port_id=None)
    console.update(
        "ports", console.one("ports", device_id=first["id"]), security_groups=[], port_security_enabled=False
    )
    assert details(cluster.converge("security_groups")) == "put back in its security group"
    assert changes(cluster.converge("bastion")) == ["change floating IP"]

    assert "has no image" in cluster.define(bastion={"image": "retired"}).refusal("bastion")
    second = cluster.define(bastion={"image": "tiny", "machine": {"metadata": {"a": "b"}}}).converge("bastion")
    assert "machine changed" in details(second)
    assert holder(first["address"]) == second["id"] != first["id"]

    own = brought("floatingips")["floating_ip_address"]
    cluster.define(bastion={"floating_address": own}).converge("bastion")
    assert (holder(own), console.all("floatingips", id=address["id"])) == (second["id"], [])

    cluster.define(bastion={"enabled": False}).build("security_groups")
    assert changes(cluster.converge("bastion")) == ["remove bastion", "remove security group"]
    assert holder(own) is None
