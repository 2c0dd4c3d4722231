"""What only shows through Ansible itself."""

import json
import subprocess
import sys

import pytest
import yaml

from tests.support.cluster import BIN
from tests.support.hetzner import build, listed


def fleet(cluster, **hosts):
    """A second inventory, which adds hosts that are defined like the first."""
    path = cluster.folder / "fleet.yml"
    path.write_text(yaml.safe_dump({"clusters": {"vars": cluster.variables, "hosts": hosts}}))
    return "-i", str(path)


def playbook(cluster, *tasks, **play):
    path = cluster.folder / "own.yml"
    path.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": list(tasks), **play}]))
    return path


@pytest.mark.parametrize("arguments", [("-e", "slipway_hosts=nothing"), ("--limit", "web")])
def test_no_matching_cluster_is_a_failure(hetzner, arguments):
    assert "No cluster matches" in hetzner.refusal("-i", "web,", *arguments)


def test_an_inventory_with_no_cluster_is_a_failure(hetzner):
    (hetzner.folder / "empty.yml").write_text("clusters: {hosts: {}}")
    command = [BIN / "ansible-playbook", "-i", hetzner.folder / "empty.yml", "slipway.cluster.apply"]

    done = subprocess.run(
        command, env=hetzner.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )

    assert done.returncode and "a host in the group 'clusters'" in done.stderr


def test_destroy_takes_only_clusters_that_are_named_exactly(hetzner):
    build(hetzner)
    others = fleet(hetzner, second=None)

    for confirm in (
        [],
        ["-e", "slipway_confirm=dem"],
        ["-e", "slipway_confirm=demo,third"],
        ["-e", "slipway_confirm=all"],
    ):
        assert "The clusters are: demo, second" in hetzner.run("destroy", *others, *confirm, succeeds=False).text
    hetzner.run("destroy", *others, "-e", "slipway_confirm=second")

    assert listed(hetzner, "networks") and hetzner.state_folder.exists()


def test_a_paused_cluster_is_neither_changed_nor_destroyed(hetzner):
    outcome = hetzner.apply("-e", "slipway_paused=true")

    assert "demo is paused" in outcome.text and hetzner.sandbox.requests() == []
    assert "unset slipway_paused" in hetzner.destroy("-e", "slipway_paused=true", succeeds=False).text


@pytest.mark.parametrize(("serial", "planned"), [([], {"b", "c", "d"}), (["-e", "slipway_serial=2"], {"b"})])
def test_serial_starts_no_batch_after_a_failure(hetzner, serial, planned):
    others = fleet(hetzner, a={"slipway_version": "1.34"}, b=None, c=None, d=None)

    outcome = hetzner.apply(*others, "--limit", "!demo", "--check", "--diff", *serial, succeeds=False)

    assert {name for _, kind, name, _ in outcome.changes if kind == "network"} == planned


def test_serial_in_the_inventory_is_refused_because_it_would_not_hold(hetzner):
    assert "-e slipway_serial" in hetzner.define(serial=1).refusal(*fleet(hetzner, second=None))


def test_reconcile_is_content_with_an_unfinished_cluster_and_says_when_to_return(hetzner):
    assert "not finished" in hetzner.run("reconcile", "-e", "slipway_timeout=3").text
    assert hetzner.state["status"]["requeue_at"] is not None


def test_modules_take_options_task_environment_and_async(hetzner):
    options = {"name": "lab", "hetzner": {"locations": "fsn1", "token": hetzner.sandbox.tokens["second"]}}
    tasks = [
        {"slipway.cluster.hetzner_network": options, "async": 60, "poll": 1},
        {"slipway.cluster.hetzner_firewall": options},
    ]
    play = {
        "environment": {"HCLOUD_ENDPOINT": hetzner.env["HCLOUD_ENDPOINT"]},
        "vars": {"ansible_python_interpreter": sys.executable, "ansible_async_dir": str(hetzner.folder / "async")},
    }

    outcome = hetzner.run(
        playbook(hetzner, *tasks, **play), "-vvvv", HCLOUD_ENDPOINT="http://127.0.0.1:1", HCLOUD_TOKEN=""
    )

    assert outcome.changed == 2 and options["hetzner"]["token"] not in outcome.text
    assert [each["name"] for each in hetzner.sandbox.resources()] == ["lab", "lab"]


def test_a_remote_delegate_runs_the_module_there(hetzner):
    # Ansible's own ssh connection, with a shell in place of the network.
    ssh = hetzner.folder / "ssh"
    ssh.write_text('#!/bin/sh\nfor last; do :; done\nSLIPWAY_STATE_DIR="$0.state" exec sh -c "$last"\n')
    ssh.chmod(0o755)
    there = {
        "ansible_ssh_executable": str(ssh),
        "ansible_python_interpreter": sys.executable,
        "ansible_pipelining": True,
    }
    task = {"slipway.cluster.hetzner_network": None, "delegate_to": "elsewhere", "vars": there}

    assert hetzner.run(playbook(hetzner, task, hosts="demo")).changed == 1

    assert json.loads((hetzner.folder / "ssh.state/demo/state.json").read_text())["resources"]
    assert not hetzner.state_folder.exists()
