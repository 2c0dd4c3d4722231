"""The sandbox's STACKIT, through the official SDK and as raw HTTP. Each test must leave nothing behind."""

import base64
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from uuid import UUID

import pytest
import requests
from pydantic import ValidationError
from stackit import iaas, loadbalancer
from stackit.core.configuration import Configuration  # type: ignore[import-untyped, unused-ignore]

from sandbox.stackit.catalogue import PROJECT_IDS, REGION
from tests.support.sandbox import Sandbox, StackitError
from tests.support.specs import violations
from tests.support.stackit import UBUNTU, balancer_body, direct, eventually, grant, pool_body, rule_body, server_body

pytestmark = [pytest.mark.xdist_group("stackit-api"), pytest.mark.filterwarnings("ignore:Pydantic serializer")]

HERE = (PROJECT_IDS["main"], REGION)
UNKNOWN = "00000000-0000-4000-8000-000000000000"


class Account:
    """The service account of DIR/env. The SDK gets an endpoint and a token, so it dials no host of its own."""

    def __init__(self, sandbox: Sandbox, key_file: str) -> None:
        self._env = sandbox.env
        self._token = grant(key_file).json()["access_token"]
        self.iaas: Any = iaas.DefaultApi(self._configuration("IAAS"))
        self.balancing: Any = loadbalancer.DefaultApi(self._configuration("LOADBALANCER"))

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _configuration(self, service: str) -> Any:
        session = requests.Session()
        session.trust_env = False
        endpoint = self._env[f"STACKIT_{service}_ENDPOINT"]
        return Configuration(custom_endpoint=endpoint, custom_auth=self, custom_http_session=session)

    def raw(self, method: str, path: str, body: object = None, project: str = HERE[0]) -> requests.Response:
        service = "LOADBALANCER" if path.startswith("/load-balancers") else "IAAS"
        url = f"{self._env[f'STACKIT_{service}_ENDPOINT']}/v2/projects/{project}/regions/{REGION}{path}"
        return direct(method, url, json=body, auth=self)


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Sandbox]:
    with pytest.MonkeyPatch.context() as patch, Sandbox.up(tmp_path_factory.mktemp("box"), machines=False) as running:
        patch.setenv("HOME", str(running.directory))
        for name, value in running.env.items():
            patch.setenv(name, value)
        yield running
        assert violations(running) == []
        assert "Traceback" not in (running.directory / "sandbox.log").read_text()


@pytest.fixture
def account(sandbox: Sandbox) -> Iterator[Account]:
    yield Account(sandbox, Path(sandbox.env["STACKIT_SERVICE_ACCOUNT_KEY_PATH"]).read_text())
    sandbox.clear_faults()


@pytest.fixture
def network(sandbox: Sandbox) -> Iterator[str]:
    created = sandbox.stackit("iaas", "POST", "/networks", {"name": "net", "ipv4": {"prefix": "10.1.0.0/24"}})
    yield created["id"]
    for kind in ("load_balancer", "server", "public_ip", "volume", "security_group", "network"):
        for each in sandbox.resources():
            if each["kind"] == kind:
                service = "loadbalancer" if kind == "load_balancer" else "iaas"
                sandbox.stackit(service, "DELETE", f"/{kind.replace('_', '-')}s/{each['id']}")
    assert sandbox.resources() == []


def refusal(sandbox: Sandbox, service: str, method: str, path: str, body: object = None) -> int:
    with pytest.raises(StackitError) as caught:
        sandbox.stackit(service, method, path, body)
    return caught.value.status


def test_the_token_service_verifies_the_assertion(sandbox: Sandbox) -> None:
    key, other = sandbox.stackit_keys["read_write"], sandbox.stackit_keys["other_project"]
    refused = [
        grant(key, "RS256"),
        grant(key, signer=other),
        grant(key, exp=1),
        grant(key, aud="x"),
        grant(key, sub="x"),
    ]
    assert [(each.status_code, each.json()["error"]) for each in refused] == [(400, "invalid_grant")] * 5
    accepted = grant(key)
    assert accepted.json()["expires_in"] == 3600
    log = json.dumps(sandbox.requests())
    assert accepted.json()["access_token"] not in log
    assert "eyJ" not in log


def test_tokens_expire_and_keys_can_be_revoked(sandbox: Sandbox, account: Account) -> None:
    key = sandbox.stackit_keys["read_write"]
    sandbox.inject("token_lifetime", seconds=1)
    assert grant(key).json()["expires_in"] == 1
    eventually(lambda: account.raw("GET", "/servers").status_code == 401)
    sandbox.clear_faults()
    sandbox.inject("revoke", token="read_write")
    assert grant(key).json()["error"] == "invalid_grant"
    assert account.raw("GET", "/servers").status_code == 401
    assert account.raw("GET", "/load-balancers").headers["Content-Type"].startswith("text/plain")
    assert grant(sandbox.stackit_keys["second"]).ok


def test_a_key_reaches_only_its_project(sandbox: Sandbox, network: str) -> None:
    neighbour, reader = (Account(sandbox, sandbox.stackit_keys[each]) for each in ("other_project", "read_only"))
    assert neighbour.raw("GET", "/networks").status_code == 403
    assert neighbour.raw("GET", "/networks", project=PROJECT_IDS["other"]).json() == {"items": []}
    assert neighbour.raw("GET", "/load-balancers", project=PROJECT_IDS["other"]).status_code == 403
    assert neighbour.iaas.list_key_pairs().items == []
    assert reader.raw("GET", f"/networks/{network}").ok
    assert reader.raw("DELETE", f"/networks/{network}").status_code == 403


def test_the_catalogue(account: Account) -> None:
    api = account.iaas
    assert api.list_availability_zones(REGION).items == ["eu01-1", "eu01-2", "eu01-3", "eu01-m"]
    assert {"c2i.2", "c2i.4", "g2i.4"} <= {each.name for each in api.list_machine_types(*HERE).items}
    assert [each.name for each in api.list_images(*HERE).items] == ["ubuntu-24.04", "talos-v1.12", "never-boots"]
    assert api.get_key_pair("demo").public_key.startswith("ssh-ed25519 ")
    assert api.list_quotas(*HERE).quotas.vcpu.usage == 0


def test_a_server_lives_and_leaks_its_boot_volume_by_default(sandbox: Sandbox, account: Account, network: str) -> None:
    api = account.iaas
    group = api.create_security_group(*HERE, iaas.CreateSecurityGroupPayload(name="nodes"))
    payload = iaas.CreateServerPayload(
        name="one",
        machineType="c2i.2",
        labels={"cluster": "a", "pool": ""},
        keypairName="demo",
        securityGroups=[str(group.id)],
        userData=base64.b64encode(b"#cloud-config").decode(),
        networking=iaas.CreateServerPayloadAllOfNetworking(iaas.CreateServerNetworking(networkId=UUID(network))),
        bootVolume=iaas.BootVolume(size=20, source=iaas.BootVolumeSource(id=UBUNTU, type="image")),
    )
    server = api.create_server(*HERE, payload)
    assert (server.status, server.availability_zone) == ("CREATING", "eu01-m")
    eventually(lambda: api.get_server(*HERE, server.id).status == "ACTIVE")
    assert api.get_server(*HERE, server.id).nics is None
    (found,) = api.list_servers(*HERE, details=True, label_selector="cluster=a,pool=").items
    assert (found.nics[0].ipv4, found.nics[0].security_groups) == ("10.1.0.2", [UUID(str(group.id))])
    assert api.list_servers(*HERE, label_selector="cluster=b").items == []
    assert account.raw("PATCH", f"/servers/{server.id}", {"labels": {"pool": None}}).json()["labels"] == {
        "cluster": "a"
    }

    address = api.create_public_ip(*HERE, iaas.CreatePublicIPPayload())
    api.add_public_ip_to_server(*HERE, server.id, address.id)
    assert api.get_server(*HERE, server.id, details=True).nics[0].public_ip == address.ip
    assert api.list_server_nics(*HERE, server.id).items[0].status == "ACTIVE"
    assert account.raw("PUT", f"/servers/{server.id}/security-groups/{group.id}").status_code == 400
    assert account.raw("DELETE", f"/security-groups/{group.id}").status_code == 409
    assert account.raw("DELETE", f"/networks/{network}").status_code == 409
    assert account.raw("POST", f"/servers/{server.id}/start").status_code == 409
    api.stop_server(*HERE, server.id)
    eventually(lambda: api.get_server(*HERE, server.id).status == "INACTIVE")
    api.start_server(*HERE, server.id)
    eventually(lambda: api.get_server(*HERE, server.id).power_status == "RUNNING")

    api.delete_server(*HERE, server.id)
    eventually(lambda: account.raw("GET", f"/servers/{server.id}").status_code == 404)
    assert [volume.status for volume in api.list_volumes(*HERE).items] == ["AVAILABLE"]
    assert api.get_public_ip(*HERE, address.id).network_interface is None
    assert {each["kind"] for each in sandbox.resources()} == {"network", "security_group", "public_ip", "volume"}


def test_a_reserved_nic_and_a_data_volume_outlive_their_server(
    sandbox: Sandbox, account: Account, network: str
) -> None:
    api = account.iaas
    nic = api.create_nic(*HERE, network, iaas.CreateNicPayload(ipv4="10.1.0.10"))
    assert account.raw("POST", f"/networks/{network}/nics", {"ipv4": "10.1.0.10"}).status_code == 409
    server = sandbox.stackit(
        "iaas", "POST", "/servers", server_body("one", network, networking={"nicIds": [str(nic.id)]})
    )
    volume = sandbox.stackit("iaas", "POST", "/volumes", {"availabilityZone": "eu01-m", "size": 5})
    assert account.raw("PUT", f"/servers/{server['id']}/volume-attachments/{volume['id']}").status_code == 202
    assert account.raw("DELETE", f"/volumes/{volume['id']}").status_code == 409
    assert account.raw("DELETE", f"/networks/{network}/nics/{nic.id}").status_code == 400
    sandbox.stackit("iaas", "DELETE", f"/servers/{server['id']}")
    assert [str(each.id) for each in api.list_volumes(*HERE).items] == [volume["id"]]
    api.delete_nic(*HERE, network, nic.id)


def test_a_rule_is_sent_with_a_name_and_shown_with_its_number(account: Account, network: str) -> None:
    group = account.raw("POST", "/security-groups", {"name": "nodes"}).json()["id"]
    path = f"/security-groups/{group}/rules"
    rule = account.raw("POST", path, rule_body(22, remoteSecurityGroupId=group)).json()
    assert account.iaas.get_security_group_rule(*HERE, group, rule["id"]).protocol.number == 6
    for refused in (rule_body(22, remoteSecurityGroupId=group), rule_body(9, 1), rule_body(1, ipRange="::/0")):
        assert account.raw("POST", path, refused).status_code == 400
    assert account.raw("DELETE", f"{path}/{rule['id']}").status_code == 204


def test_bad_servers_are_refused(sandbox: Sandbox, network: str) -> None:
    cases: list[tuple[dict[str, Any], int]] = [
        ({"name": "a_b"}, 400),
        ({"labels": {"a/b": "c"}}, 400),
        ({"labels": {"stackit-x": "c"}}, 400),
        ({"labels": {"a": "x" * 64}}, 400),
        ({"userData": "#cloud-config"}, 400),
        ({"userData": "A" * 65536}, 400),
        ({"keypairName": None}, 400),
        ({"imageId": UBUNTU}, 400),
        ({"availabilityZone": "eu01-9"}, 400),
        ({"networking": {}}, 400),
        ({"networking": {"networkId": UNKNOWN}}, 404),
        ({"machineType": "c9"}, 404),
        ({"keypairName": "demo"}, 404),  # It is the service account's, and this is the console.
    ]
    for changes, status in cases:
        assert refusal(sandbox, "iaas", "POST", "/servers", server_body("one", network) | changes) == status, changes
    assert [each["kind"] for each in sandbox.resources()] == ["network"]


def test_a_load_balancer_is_changed_by_version_or_by_pool(sandbox: Sandbox, account: Account, network: str) -> None:
    api, body, path = account.balancing, balancer_body("api", network, "10.1.0.3"), "/load-balancers/api"
    created = api.create_load_balancer(*HERE, loadbalancer.CreateLoadBalancerPayload.from_dict(body))
    assert (created.status, created.external_address) == ("STATUS_PENDING", None)
    assert account.raw("POST", "/load-balancers", body).status_code == 409
    address = eventually(lambda: api.get_load_balancer(*HERE, "api").external_address)
    assert api.get_load_balancer(*HERE, "api").errors[0].type == "TYPE_TARGET_NOT_ACTIVE"
    sandbox.stackit("iaas", "POST", "/servers", server_body("one", network))
    assert api.get_load_balancer(*HERE, "api").status == "STATUS_READY"

    api.update_target_pool(*HERE, "api", "api", loadbalancer.UpdateTargetPoolPayload.from_dict(pool_body("10.1.0.4")))
    assert account.raw("PUT", path, body | {"version": created.version}).status_code == 409
    current = body | {"version": api.get_load_balancer(*HERE, "api").version}
    named = [body["listeners"][0] | {"name": "x"}]
    for changes in ({"version": ""}, {"externalAddress": address}, {"name": "other"}, {"listeners": named}):
        assert refusal(sandbox, "loadbalancer", "PUT", path, current | changes) == 400, changes
    assert refusal(sandbox, "loadbalancer", "PUT", f"{path}/target-pools/api", pool_body()) == 400

    static = account.raw("PUT", path, current | {"options": {}, "externalAddress": address}).json()
    assert refusal(sandbox, "loadbalancer", "PUT", path, body | {"version": static["version"]}) == 400
    assert api.delete_load_balancer(*HERE, "api") == {}
    eventually(lambda: account.raw("GET", path).status_code == 404)
    assert [each.ip for each in account.iaas.list_public_ips(*HERE).items] == [address]


def test_load_balancers_are_paged_and_a_bad_address_fails_late(
    sandbox: Sandbox, account: Account, network: str
) -> None:
    for name in "abc":
        body = balancer_body(name, network, "10.1.0.9", options={}, externalAddress="127.0.0.9")
        assert (
            sandbox.stackit("loadbalancer", "POST", "/load-balancers", body)["errors"][0]["type"]
            == "TYPE_FIP_NOT_CONFIGURED"
        )
    first = account.balancing.list_load_balancers(*HERE, page_size="2")
    second = account.balancing.list_load_balancers(*HERE, page_size="2", page_id=first.next_page_id)
    assert [each.name for each in first.load_balancers + second.load_balancers] == ["a", "b", "c"]
    assert second.next_page_id is None


def test_server_faults(sandbox: Sandbox, account: Account, network: str) -> None:
    path = "/servers/" + sandbox.stackit("iaas", "POST", "/servers", server_body("one", network))["id"]
    sandbox.inject("server_status", name="one", status="INACTIVE", power_status="CRASHED")
    assert {"status": "INACTIVE", "powerStatus": "CRASHED"}.items() <= account.raw("GET", path).json().items()
    sandbox.stackit("iaas", "POST", f"{path}/start")
    sandbox.crash("one")
    assert account.raw("GET", path).json()["status"] == "ACTIVE"

    sandbox.inject("no_capacity", location="eu01-1")
    failed = sandbox.stackit("iaas", "POST", "/servers", server_body("two", network, availabilityZone="eu01-1"))
    assert (failed["status"], failed["errorMessage"][:13]) == ("ERROR", "No valid host")
    sandbox.inject("quota", servers=2)
    assert account.raw("POST", "/servers", server_body("three", network)).status_code == 403


def test_request_faults(sandbox: Sandbox, account: Account, network: str) -> None:
    sandbox.inject("error", cloud="stackit", status=503, code="unavailable")
    assert account.raw("POST", "/servers", server_body("none", network)).json()["code"] == 503
    sandbox.inject("lost_reply", method="POST", path="/servers$", drop=True)
    with pytest.raises(requests.ConnectionError):
        account.raw("POST", "/servers", server_body("lost", network))
    sandbox.inject("failed_action", method="POST")
    failed = account.raw("POST", "/servers", server_body("failed", network)).json()["id"]
    eventually(lambda: account.raw("GET", f"/servers/{failed}").json()["status"] == "ERROR")
    sandbox.inject("omit", name="failed")
    assert [each["name"] for each in account.raw("GET", "/servers").json()["items"]] == ["lost"]
    sandbox.inject("hold", seconds=0.3)
    started = time.monotonic()
    assert account.raw("GET", "/servers").ok
    assert time.monotonic() - started >= 0.3


def test_replies_that_break_the_sdk_and_the_rate_limit(tmp_path: Path, sandbox: Sandbox) -> None:
    """In a sandbox of its own, since these replies also break the documents."""
    with Sandbox.up(tmp_path, machines=False) as own:
        account = Account(own, own.stackit_keys["read_write"])
        network = own.stackit("iaas", "POST", "/networks", {"name": "net"})["id"]
        own.stackit("loadbalancer", "POST", "/load-balancers", balancer_body("api", network, "10.0.0.9"))
        own.inject("foreign_server", name="a_b")
        own.inject("load_balancer_status", name="api", status="STATUS_NEW")
        with pytest.raises(ValidationError):
            account.iaas.list_servers(*HERE)
        assert account.iaas.list_servers(*HERE, label_selector="cluster=a").items == []
        with pytest.raises(ValidationError):
            account.balancing.get_load_balancer(*HERE, "api")
        own.inject("rate_limit", remaining=1)
        assert [account.raw("GET", "/quotas").status_code for _ in range(5)][::4] == [200, 429]
