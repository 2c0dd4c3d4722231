"""Injected faults, and the check against the specification."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
import requests

from sandbox.launcher import SandboxError
from tests.support.sandbox import HetznerError, Sandbox
from tests.support.specs import violations


@pytest.fixture
def cloud(tmp_path: Path) -> Iterator[Sandbox]:
    with Sandbox.up(tmp_path, machines=False) as sandbox:
        yield sandbox


def create(cloud: Sandbox, name: str, timeout: float = 10, **options: object) -> requests.Response:
    body = {"name": name, "server_type": "cx23", "image": "debian-12", **options}
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = f"Bearer {cloud.env['HCLOUD_TOKEN']}"
        return session.post(cloud.env["HCLOUD_ENDPOINT"] + "/servers", json=body, timeout=timeout)


def names(cloud: Sandbox) -> list[str]:
    return [resource["name"] for resource in cloud.resources()]


def test_an_error_strikes_only_its_requests_and_before_they_act(cloud: Sandbox) -> None:
    cloud.inject("error", method="POST", path="/servers$", status=503, code="unavailable", skip=1, times=2)
    cloud.hetzner("GET", "/servers", token="read_write")
    assert [create(cloud, name).status_code for name in "abcd"] == [201, 503, 503, 201]
    assert names(cloud) == ["a", "d"]


def test_a_lost_reply_comes_after_the_change(cloud: Sandbox) -> None:
    cloud.inject("lost_reply")
    cloud.inject("lost_reply", drop=True)
    assert create(cloud, "a").status_code == 504
    with pytest.raises(requests.ConnectionError):
        create(cloud, "b")
    assert names(cloud) == ["a", "b"]
    assert [request["status"] for request in cloud.requests()] == [504, 0]


def test_a_held_request_acts_after_its_sender_has_gone(cloud: Sandbox) -> None:
    cloud.inject("hold", seconds=1)
    with pytest.raises(requests.Timeout):
        create(cloud, "late", timeout=0.2)
    assert (cloud.pending_faults(), names(cloud)) == ([], [])
    time.sleep(1.2)
    assert names(cloud) == ["late"]


def test_a_listing_can_have_a_gap(cloud: Sandbox) -> None:
    create(cloud, "a")
    cloud.inject("omit", path="/servers$", name="a")
    assert [len(cloud.hetzner("GET", "/servers", token="read_write")["servers"]) for _ in range(2)] == [0, 1]


@pytest.mark.parametrize(("command", "left"), [("create_server", []), ("start_server", ["off"])])
def test_an_accepted_create_can_still_fail(cloud: Sandbox, command: str, left: list[str]) -> None:
    cloud.inject("failed_action", command=command, code="server_error")
    with pytest.raises(HetznerError, match="server_error"):
        cloud.hetzner("POST", "/servers", {"name": "a", "server_type": "cx23", "image": "debian-12"}, token="second")
    assert [server["status"] for server in cloud.hetzner("GET", "/servers")["servers"]] == left


def test_the_rate_limit_refills_by_one_a_second(cloud: Sandbox) -> None:
    cloud.inject("rate_limit", remaining=0)
    refused = create(cloud, "a")
    assert (refused.status_code, refused.headers["RateLimit-Remaining"]) == (429, "0")
    assert int(refused.headers["RateLimit-Reset"]) == pytest.approx(time.time() + 3600, abs=5)
    time.sleep(1)
    assert create(cloud, "a").status_code == 201


def test_capacity_and_quota_hold_until_cleared(cloud: Sandbox) -> None:
    cloud.inject("no_capacity", location="fsn1")
    cloud.inject("quota", servers=1)
    assert create(cloud, "a", location="fsn1").json()["error"]["code"] == "resource_unavailable"
    assert create(cloud, "a", location="nbg1").ok
    assert create(cloud, "b", location="nbg1").json()["error"]["details"] == {"limits": [{"name": "server_limit"}]}
    cloud.clear_faults()
    assert create(cloud, "b", location="fsn1").ok


def test_a_misspelt_fault_is_refused(cloud: Sandbox) -> None:
    with pytest.raises(SandboxError, match="metod"):
        cloud.inject("lost_reply", metod="POST")


@pytest.mark.skipif("SLIPWAY_SPECS" not in os.environ, reason="needs Hetzner's OpenAPI document")
def test_departures_from_the_specification_are_reported(cloud: Sandbox) -> None:
    create(cloud, "a", image=201, labels={"any": "key"}, public_net={"enable_ip4": True})
    cloud.hetzner("GET", "/servers?selector=a", token="read_write")
    assert violations(cloud) == [
        "POST /v1/servers: body at $.image: 201 is not of type 'string'",
        "POST /v1/servers: body: unknown key $.public_net.enable_ip4",
        "GET /v1/servers: query: unknown parameter selector",
    ]
