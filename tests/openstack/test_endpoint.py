"""Every endpoint mode, on the sandbox and on real services."""

from ansible_collections.slipway.cluster.plugins.module_utils.model.observation import Server

from tests.support.cluster import eventually
from tests.support.openstack import changes

OFF = {"load_balancer": {"enabled": False}}


def balance(cluster, *numbers):
    with cluster.session() as session:
        session.cloud.balance([Server(f"id{each}", f"m{each}", "running", f"10.6.0.{each}") for each in numbers])
        return session.cloud.balanced()


def test_octavia_with_a_floating_ip(cluster, console):
    name = f"{cluster.name}-api"
    cluster.sections = {"endpoint": {"port": 443}}
    assert "did you mean 'amphora'" in cluster.refusal("network", openstack={"load_balancer": {"provider": "amfora"}})
    router = cluster.define(api={"allowed_cidrs": "192.0.2.0/24"}).build("network")["router_addresses"][0]
    made = cluster.converge("load_balancer")
    balancer, listener = console.settled(name), console.one("listeners", name=f"{name}-443")
    address = console.one("floatingips", port_id=balancer["vip_port_id"])
    assert made["endpoint"] == f"https://{address['floating_ip_address']}:443"
    assert set(listener["allowed_cidrs"]) == {"192.0.2.0/24", "10.6.0.0/24", f"{router}/32"}
    assert listener["timeout_client_data"] == listener["timeout_member_data"] == 3_600_000

    assert balance(cluster, 201, 202) == {"id201", "id202"}
    assert balance(cluster, 202, 203) == {"id202", "id203"}
    members = console.call("pools", "GET", f"/{listener['default_pool_id']}/members")["members"]
    assert {(each["address"], each["protocol_port"]) for each in members} == {
        ("10.6.0.202", 6443),
        ("10.6.0.203", 6443),
    }

    console.update("floatingips", address, port_id=None)
    console.delete("listeners", listener)
    console.settled(name)
    assert changes(cluster.converge("load_balancer")) == ["create listener", "change floating IP"]

    cluster.define(api={"allowed_cidrs": []}, load_balancer={"additional_ports": [8132], "monitor": {"delay": 9}})
    cluster.converge("load_balancer")
    assert not console.one("listeners", name=f"{name}-443")["allowed_cidrs"]
    assert [console.one("healthmonitors", name=f"{name}-{port}")["delay"] for port in (443, 8132)] == [9, 9]
    assert balance(cluster, 202) == {"id202"}

    cluster.define(load_balancer={"additional_ports": [], "monitor": {"enabled": False}})
    assert changes(cluster.converge("load_balancer")) == ["remove listener", "remove pool", "remove health monitor"]
    assert changes(cluster.converge("load_balancer", state="absent")) == ["remove floating IP", "remove load balancer"]


def test_private_octavia_comes_back_at_its_address(cluster, console):
    name = f"{cluster.name}-api"
    cluster.define(api={"floating_ip": False}, network={"external": False}).build("network")
    made = cluster.converge("load_balancer")
    assert (changes(made), made["address"]) == (["create load balancer"], console.settled(name)["vip_address"])
    assert console.all("routers", name=cluster.name) == []
    console.delete("loadbalancers", console.settled(name), cascade="true")
    eventually(lambda: not console.all("loadbalancers", name=name), "the load balancer to go")
    again = cluster.converge("load_balancer")
    assert again["id"] != made["id"]
    assert again["endpoint"] == made["endpoint"]


def test_floating_ip_named_as_the_host_is_used_and_kept(cluster, console, brought):
    own = brought("floatingips")
    cluster.sections = {"endpoint": {"host": own["floating_ip_address"]}}
    cluster.define(api={"fixed_address": "10.6.0.77"}).build("network")
    assert changes(cluster.converge("load_balancer")) == ["create load balancer", "change floating IP"]
    assert console.one("floatingips", id=own["id"])["fixed_ip_address"] == "10.6.0.77"


def test_modes_without_octavia(cluster, console):
    cluster.define(**OFF, api={"allowed_cidrs": "192.0.2.0/24"}).build("network", "security_groups")
    assert "forwards ports as they are" in cluster.refusal("load_balancer", endpoint={"port": 443})
    address = cluster.converge("load_balancer")["address"]
    rules = console.one("security_groups", name=f"{cluster.name}-control-plane")["security_group_rules"]
    assert {"192.0.2.0/24", f"{address}/32"} <= {each["remote_ip_prefix"] for each in rules}
    assert changes(cluster.run("security_groups")) == []

    cluster.settings["api"] = {"floating_ip": False}
    assert "set slipway_openstack.api.fixed_address or" in cluster.refusal("load_balancer")
    assert "not in the nodes' subnet" in cluster.define(api={"fixed_address": "10.5.0.9"}).refusal("load_balancer")
    fixed = cluster.define(api={"fixed_address": "10.6.0.9"}).converge("load_balancer")
    assert (changes(fixed), fixed["endpoint"]) == (["remove floating IP", "create port"], "https://10.6.0.9:6443")
    console.delete("ports", console.one("ports", name=f"{cluster.name}-api"))
    assert changes(cluster.converge("load_balancer")) == ["create port"]

    cluster.settings["api"] = {"floating_ip": False}
    own = cluster.converge("load_balancer", endpoint={"host": "api.example.org", "port": 443})
    assert (changes(own), own["endpoint"]) == (["remove port"], "https://api.example.org:443")
