"""`python -m sandbox`, run as a developer runs it."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import pytest
import requests

from sandbox import launcher
from tests.support.sandbox import Sandbox

CHECKOUT = Path(__file__).parents[2]
SERVER = {"name": "one", "server_type": "cx23", "image": "debian-12"}
FOUNDER = """#cloud-config
runcmd:
  - curl -sfL https://get.rke2.io | INSTALL_RKE2_VERSION=v1.34.3+rke2r1 sh -
  - systemctl enable --now rke2-server.service
"""


def cli(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "sandbox", *map(str, arguments)]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=60)


@pytest.fixture
def directory(tmp_path: Path) -> Iterator[Path]:
    path = tmp_path / "with space"
    started = cli("up", path, "--no-machines")
    assert started.returncode == 0, started.stderr
    yield path
    cli("down", path)


def test_env_can_be_sourced_and_the_listings_show_what_users_did(directory: Path) -> None:
    shown = subprocess.check_output(["sh", "-c", '. ./env && printf %s "$SLIPWAY_STATE_DIR"'], cwd=directory, text=True)
    assert shown == str(directory / "state")
    server = Sandbox(directory).hetzner("POST", "/servers", SERVER, token="read_write", wait=False)["server"]
    assert json.loads(cli("resources", directory).stdout) == [
        {"cloud": "hetzner", "kind": "server", "id": server["id"], "name": "one"}
    ]
    assert cli("crash", directory, "one").returncode == 0
    assert "no server is named two; there are: one" in cli("crash", directory, "two").stderr
    assert json.loads(cli("requests", directory).stdout) == [
        {"cloud": "hetzner", "method": "POST", "path": "/v1/servers", "status": 201}
    ]


def test_two_sandboxes_use_different_blocks(directory: Path, tmp_path: Path) -> None:
    with Sandbox.up(tmp_path / "other", machines=False) as other:
        servers = [each.hetzner("POST", "/servers", SERVER)["server"] for each in (Sandbox(directory), other)]
    assert len({server["public_net"]["ipv4"]["ip"].split(".")[1] for server in servers}) == 2


def test_up_keeps_a_running_sandbox_and_starts_afresh_after_down(directory: Path) -> None:
    first = Sandbox(directory)
    (directory / "state" / "demo").mkdir(parents=True)
    assert cli("up", directory, "--no-machines").returncode == 0
    assert Sandbox(directory).env == first.env
    assert "other settings" in cli("up", directory, "--no-machines", "--timing", "slow").stderr

    assert cli("down", directory).returncode == 0
    with pytest.raises(requests.ConnectionError):
        first.hetzner("GET", "/servers")
    assert "nothing runs in" in cli("resources", directory).stderr
    assert cli("up", directory, "--no-machines").returncode == 0
    assert not (directory / "state" / "demo").exists()


def test_down_ends_the_programs_of_a_booted_machine(tmp_path: Path) -> None:
    with Sandbox.up(tmp_path) as sandbox:
        daemon = psutil.Process(launcher.connect(sandbox.directory).pid)
        sandbox.hetzner("POST", "/servers", SERVER | {"user_data": FOUNDER})
        deadline = time.monotonic() + 30
        while not (programs := [child for child in daemon.children() if child.name() == "etcd"]):
            assert time.monotonic() < deadline, (tmp_path / "machines" / "one" / "log").read_text()
            time.sleep(0.1)
    assert not any(process.is_running() for process in (daemon, *programs))
