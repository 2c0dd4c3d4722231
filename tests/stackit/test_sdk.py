"""Each defect of STACKIT's SDK that clouds/stackit/sdk.py goes round. When one fails, that workaround can go."""

import json
import os
from unittest import mock

import pytest
import requests
from ansible_collections.slipway.cluster.plugins.module_utils.clouds.stackit.sdk import TIMEOUT, Client
from ansible_collections.slipway.cluster.plugins.module_utils.model.errors import Refusal
from pydantic import ValidationError
from stackit import iaas, loadbalancer
from stackit.core.auth_methods.token_auth import TokenAuth
from stackit.core.configuration import Configuration

from tests.support.stackit import grant, server_body

NETWORK = "5a4db0c5-0000-4000-8000-0000000000aa"


@pytest.fixture(autouse=True)
def environment(box, tmp_path):
    isolated = {"HOME": str(tmp_path), "STACKIT_TOKEN_BASEURL": box.env["STACKIT_TOKEN_BASEURL"]}
    with mock.patch.dict(os.environ, isolated, clear=True):
        yield


@pytest.fixture
def token(box):
    return grant(box.stackit_keys["read_write"]).json()["access_token"]


@pytest.fixture
def place(box):
    return box.env["STACKIT_PROJECT_ID"], box.env["STACKIT_REGION"]


def sdk(box, **settings):
    return iaas.DefaultApi(Configuration(custom_endpoint=box.env["STACKIT_IAAS_ENDPOINT"], **settings))


def ours(box):
    return Client(box.env["STACKIT_IAAS_ENDPOINT"])


def test_a_key_in_memory_is_ignored(box):
    api = sdk(box, service_account_key=box.stackit_keys["read_write"])
    assert api.api_client.rest_client.session.auth is None


def test_the_key_flow_needs_a_refresh_token(box):
    with pytest.raises(KeyError, match="refresh_token"):
        sdk(box, service_account_key_path=box.env["STACKIT_SERVICE_ACCOUNT_KEY_PATH"])


def test_without_an_endpoint_it_refuses_a_region_and_prints(capsys):
    with pytest.raises(ValueError, match="region"):
        iaas.ApiClient(Configuration(region="eu01"))
    iaas.ApiClient(Configuration())
    assert capsys.readouterr().err


def test_key_files_are_opened_in_spite_of_custom_auth(box, tmp_path):
    os.environ["STACKIT_SERVICE_ACCOUNT_KEY_PATH"] = str(tmp_path / "missing.json")
    with pytest.raises(FileNotFoundError):
        sdk(box, custom_auth=TokenAuth("unused"))
    ours(box)


def test_the_credentials_file_is_always_read(box, tmp_path):
    (tmp_path / ".stackit").mkdir()
    (tmp_path / ".stackit/credentials.json").write_text("{")
    with pytest.raises(json.JSONDecodeError):
        sdk(box, custom_auth=TokenAuth("unused"))
    with pytest.raises(Refusal, match=r"credentials\.json"):
        ours(box)


def test_there_is_no_default_time_out(box, token, place):
    with mock.patch.object(requests.Session, "send", autospec=True, side_effect=requests.Session.send) as send:
        sdk(box, custom_auth=TokenAuth(token)).list_networks(*place)
        ours(box).send("GET", "/v2/keypairs", token, {}, None)
    assert [call.kwargs["timeout"] for call in send.call_args_list] == [None, TIMEOUT]


def test_a_tls_failure_is_not_a_transport_error(box, token, place):
    with mock.patch.object(requests.Session, "send", side_effect=requests.exceptions.SSLError):
        with pytest.raises(iaas.ApiException):
            sdk(box, custom_auth=TokenAuth(token)).list_networks(*place)
        with pytest.raises(requests.RequestException):
            ours(box).send("GET", "/v2/keypairs", token, {}, None)


def test_exceptions_differ_by_package_and_quote_the_reply():
    assert not issubclass(loadbalancer.ApiException, iaas.ApiException)
    assert "user data" in str(iaas.ApiException(status=400, body="user data"))


def test_a_server_cannot_be_built_from_a_dictionary():
    with pytest.raises(ValueError, match="Multiple matches"):
        iaas.CreateServerPayload.from_dict(server_body("one", NETWORK))


def test_a_missing_gateway_becomes_no_gateway():
    ipv4 = iaas.CreateNetworkIPv4WithPrefix.from_dict({"prefix": "10.0.0.0/24"})
    assert ipv4.to_dict()["gateway"] is None


def test_dictionaries_lose_the_id_and_status():
    server = iaas.Server.from_dict({"id": NETWORK, "name": "one", "machineType": "c2i.2", "status": "ACTIVE"})
    assert not {"id", "status"} & server.to_dict().keys()


def test_a_strangers_name_breaks_the_listing(box, token, place):
    box.inject("foreign_server")
    with pytest.raises(ValidationError):
        sdk(box, custom_auth=TokenAuth(token)).list_servers(*place)
    reply = ours(box).send("GET", "/v2/projects/{}/regions/{}/servers".format(*place), token, {}, None)
    assert "a_b" in [each["name"] for each in reply.json()["items"]]


def test_a_new_status_breaks_a_load_balancer():
    with pytest.raises(ValidationError):
        loadbalancer.LoadBalancer.from_dict({"name": "api", "status": "STATUS_MIGRATING"})
