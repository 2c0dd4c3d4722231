"""The sandbox's OpenStack, through the real SDK."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openstack
import pytest
import yaml
from keystoneauth1 import exceptions as keystone_errors

from tests.support.openstack_sandbox import Tenant
from tests.support.sandbox import Sandbox


@pytest.fixture
def sandbox(tmp_path: Path) -> Iterator[Sandbox]:
    with Sandbox.up(tmp_path, machines=False) as running:
        yield running


def connect(sandbox: Sandbox, entry: str = "sandbox", **changes: Any) -> Any:
    settings = yaml.safe_load(Path(sandbox.env["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"][entry]
    connection = openstack.connect(load_yaml_config=False, load_envvars=False, api_timeout=10, **settings | changes)
    connection.session.session.trust_env = False
    return connection


@contextmanager
def refused(status: int, text: str) -> Iterator[None]:
    with pytest.raises(openstack.exceptions.HttpException) as caught:
        yield
    assert caught.value.status_code == status
    assert text in caught.value.response.text


def build(cloud: Any, order: dict[str, Any]) -> Any:
    server = cloud.compute.create_server(**order)
    while (server := cloud.compute.get_server(server.id)).status == "BUILD":
        time.sleep(0.05)
    return server


def test_the_seeded_cloud_answers_over_tls_with_its_own_ca_only(sandbox: Sandbox) -> None:
    cloud = connect(sandbox, "sandbox-tls")
    assert [flavor.name for flavor in cloud.compute.flavors()] == ["small", "medium", "large"]
    assert [image.name for image in cloud.image.images(limit=3)] == [
        "tiny",
        "ubuntu-24.04",
        "talos-v1.12",
        "never-boots",
    ]
    assert [zone.name for zone in cloud.compute.availability_zones()] == ["az1", "az2", "az3"]
    assert [network.name for network in cloud.network.networks(is_router_external=True)] == ["public"]
    assert "amphora" in [provider.name for provider in cloud.load_balancer.providers()]
    assert "__DEFAULT__" in [kind.name for kind in cloud.block_storage.types()]
    assert cloud.compute.get_keypair("demo").fingerprint
    assert sandbox.resources() == []
    with pytest.raises(keystone_errors.DiscoveryFailure, match="CERTIFICATE_VERIFY_FAILED"):
        connect(sandbox, "sandbox-tls", cacert=None).session.get_token()


def test_an_application_credential_is_restricted_and_dies_with_its_tokens(sandbox: Sandbox) -> None:
    cloud = connect(sandbox)
    user = cloud.current_user_id
    made = cloud.identity.create_application_credential(user, "cluster")
    auth = {"application_credential_id": made.id, "application_credential_secret": made.secret}
    auth["auth_url"] = cloud.auth["auth_url"]
    delegate = connect(sandbox, auth_type="v3applicationcredential", auth=auth)
    assert delegate.current_project_id == cloud.current_project_id
    with refused(403, "not allowed for managing additional"):
        delegate.identity.create_application_credential(user, "another")
    assert [(each.name, each.secret) for each in cloud.identity.application_credentials(user)] == [("cluster", None)]
    cloud.identity.delete_application_credential(user, made.id)
    with pytest.raises(keystone_errors.NotFound):
        list(delegate.network.networks())
    for secret in (made.secret, cloud.auth["password"]):
        assert secret not in str(sandbox.requests())


def test_tokens_expire_and_can_be_revoked(sandbox: Sandbox) -> None:
    sandbox.inject("token_lifetime", seconds=1)
    session = connect(sandbox).session
    url, headers = session.get_endpoint(service_type="network") + "/v2.0/networks", session.get_auth_headers()
    assert session.session.get(url, headers=headers).status_code == 200
    time.sleep(1.1)
    assert session.session.get(url, headers=headers).status_code == 401
    sandbox.inject("revoke", token="read_write")
    with pytest.raises(keystone_errors.Unauthorized):
        connect(sandbox).session.get_token()


def test_neutron_filters_tags_and_refuses_what_is_in_use(sandbox: Sandbox) -> None:
    tenant, network = Tenant(sandbox, isolated=True), connect(sandbox).network
    with refused(400, "not allowed in POST"):
        network.create_network(tags=["a"])
    port = network.create_port(network_id=tenant.network, description="ours", security_group_ids=[tenant.group])
    network.create_port(network_id=tenant.network)
    network.set_tags(port, ["a", "b"])
    assert (
        [each.id for each in network.ports(description="ours")]
        == [each.id for each in network.ports(tags="a,b")]
        == [port.id]
    )
    assert list(connect(sandbox, "sandbox-other").network.ports()) == []
    with refused(404, "ExternalGatewayForFloatingIPNotFound"):
        network.create_ip(floating_network_id=tenant.public, port_id=port.id)
    with refused(409, "SubnetInUse"):
        network.delete_subnet(tenant.subnet)
    with refused(409, "SecurityGroupInUse"):
        network.delete_security_group(tenant.group)


def test_rules_are_made_all_or_none_within_the_quota(sandbox: Sandbox) -> None:
    tenant, cloud = Tenant(sandbox), connect(sandbox)

    def create(*ports: int) -> None:
        common = {"security_group_id": tenant.group, "direction": "ingress", "protocol": "tcp"}
        list(
            cloud.network.create_security_group_rules(
                [{**common, "port_range_min": n, "port_range_max": n} for n in ports]
            )
        )

    create(1, 2)
    with refused(409, "SecurityGroupRuleExists"):
        create(3, 2)
    with refused(409, "OverQuota"):
        create(*range(100, 193))
    quota = cloud.network.get_quota(cloud.current_project_id, details=True)
    assert quota.security_group_rules == {"limit": 100, "used": 8, "reserved": 0}


def test_a_server_takes_its_own_port_and_boot_volume_with_it(sandbox: Sandbox) -> None:
    tenant, cloud = Tenant(sandbox), connect(sandbox)
    order = tenant.order("node", tags=["a"], config_drive=True)
    root = cloud.block_storage.create_volume(name="root", size=10, image_id=order.pop("imageRef"))
    cloud.block_storage.wait_for_status(root, "available", interval=0.05)
    port = tenant.create("port", name="given", network_id=tenant.network)
    order["networks"].append({"port": port["id"]})
    device = {"uuid": root.id, "source_type": "volume", "destination_type": "volume", "boot_index": 0}
    server = build(cloud, {**order, "block_device_mapping_v2": [{**device, "delete_on_termination": True}]})
    assert (server.status, len(server.addresses["nodes"])) == ("ACTIVE", 2)
    assert [each.volume_id for each in cloud.compute.volume_attachments(server)] == [root.id]
    with refused(409, "vm_state active"):
        cloud.compute.start_server(server)
    cloud.compute.stop_server(server)
    cloud.compute.wait_for_server(server, "SHUTOFF", interval=0.05)
    sandbox.openstack("compute", "DELETE", f"/servers/{server.id}")
    left = [
        (each["kind"], each["name"]) for each in sandbox.resources() if each["kind"] in ("port", "volume", "server")
    ]
    assert left == [("port", "given")]


def test_servers_are_listed_by_tags_in_pages_at_either_microversion(sandbox: Sandbox) -> None:
    tenant, new, old = Tenant(sandbox), connect(sandbox), connect(sandbox, "sandbox-old")
    for name, tag in {"cp-1": "a", "cp-10": "a", "cp-2": "b"}.items():
        build(old, tenant.order(name, tags=[tag]))
    assert [server.name for server in new.compute.servers(tags="a", limit=1)] == ["cp-10", "cp-1"]
    assert len(list(old.compute.servers(name="cp-1"))) == 2
    assert (next(new.compute.servers()).hostname, next(old.compute.servers()).hostname) == ("cp-2", None)
    assert old.compute.get("/limits", microversion="2.61").status_code == 406
    with refused(400, "user_data"):
        new.compute.create_server(**tenant.order("big", user_data="a" * 65536))


def test_a_server_without_a_host_shows_its_fault_and_counts_against_the_quota(sandbox: Sandbox) -> None:
    tenant, cloud = Tenant(sandbox), connect(sandbox)
    group = cloud.compute.create_server_group(name="apart", policy="anti-affinity")
    order = tenant.order("node", availability_zone="az2", scheduler_hints={"group": group.id})
    assert build(cloud, order).status == "ACTIVE"
    assert "No valid host" in build(cloud, order).fault["message"]
    sandbox.inject("no_capacity", location="az1")
    assert build(cloud, tenant.order("node", availability_zone="az1")).status == "ERROR"
    sandbox.inject("limit", resource="cores", value=3)
    assert cloud.compute.get_limits().absolute.total_cores == 3
    with refused(403, "Quota exceeded for cores"):
        build(cloud, order)


def test_a_load_balancer_takes_one_change_at_a_time(sandbox: Sandbox) -> None:
    tenant, octavia = Tenant(sandbox), connect(sandbox).load_balancer
    balancer = tenant.balancer(6443, [{"fixed_ips": [{"ip_address": "10.6.0.50"}]}])
    pool = balancer["pools"][0]["id"]
    with refused(409, "already using protocol TCP"):
        octavia.create_listener(load_balancer_id=balancer["id"], protocol="TCP", protocol_port=6443)
    with refused(400, "it has children"):
        octavia.delete_load_balancer(balancer["id"])
    path, body = f"/lbaas/pools/{pool}/members", {"members": [{"address": "10.6.0.51", "protocol_port": 6443}]}
    # The change is pending for 0.1 s, which a busy host can miss.
    statuses = [octavia.put(path, json=body).status_code for _ in range(20)]
    assert (statuses[0], set(statuses)) == (202, {202, 409})
    octavia.wait_for_load_balancer(balancer["id"], interval=0.05)
    assert [member.address for member in octavia.members(pool)] == ["10.6.0.51"]
    sandbox.openstack("load-balancer", "DELETE", f"/lbaas/loadbalancers/{balancer['id']}?cascade=true")
    assert len(sandbox.openstack("network", "GET", "/ports")["ports"]) == 1


def test_request_faults(sandbox: Sandbox) -> None:
    tenant, cloud = Tenant(sandbox), connect(sandbox)
    sandbox.inject("error", path="/networks$", status=503, code="ServiceUnavailable")
    with refused(503, "ServiceUnavailable"):
        cloud.network.create_network(name="never")
    sandbox.inject("lost_reply", path="/networks$")
    with refused(504, "Time-out"):
        cloud.network.create_network(name="made")
    sandbox.inject("omit", path="/networks$", name="nodes")
    assert [network.name for network in cloud.network.networks()] == ["public", "made"]
    assert [each["status"] for each in sandbox.requests() if each["path"].endswith("/networks")] == [503, 504, 200]
    sandbox.inject("failed_action", method="POST", path="/loadbalancers$")
    balancer = cloud.load_balancer.create_load_balancer(**tenant.balancer_body(6443, []))
    with pytest.raises(openstack.exceptions.ResourceFailure):
        cloud.load_balancer.wait_for_load_balancer(balancer.id, interval=0.05)
