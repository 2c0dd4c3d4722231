"""What the source reads: its options, a real inventory, and watches."""

import queue
import runpy

import yaml
from ansible_collections.slipway.cluster.plugins.module_utils.model.errors import Unknown
from ansible_collections.slipway.cluster.plugins.plugin_utils.loop.inventory import read_fleet
from ansible_collections.slipway.cluster.plugins.plugin_utils.loop.mirror import Mirror
from ansible_collections.slipway.cluster.plugins.plugin_utils.loop.settings import Settings

from tests.support.cluster import ROOT, eventually


def test_documentation_and_rulebooks_name_every_option():
    source = runpy.run_path(str(ROOT / "extensions/eda/plugins/event_source/clusters.py"))
    documented = yaml.safe_load(source["DOCUMENTATION"])["options"]
    assert {name: (each["description"], each.get("default")) for name, each in documented.items()} == {
        name: (field.description, None if field.is_required() else field.default)
        for name, field in Settings.model_fields.items()
    }
    for rulebook in (ROOT / "extensions/eda/rulebooks").iterdir():
        (ruleset,) = yaml.safe_load(rulebook.read_text())
        assert ruleset["sources"][0]["slipway.cluster.clusters"].keys() == documented.keys()


def test_inventory_is_read_as_a_run_reads_it(tmp_path):
    shared = yaml.safe_load((ROOT / "examples/hetzner-rke2.yml").read_text())["clusters"]["hosts"]["demo"]
    hosts = {
        "plain": {},
        "edited": {"slipway_version": "{{ release }}", "release": "v1.34.3"},
        "templated": {"slipway_name": "{{ inventory_hostname }}-eu", "slipway_paused": "{{ 1 < 2 }}"},
        "undefined": {"slipway_version": "{{ nowhere }}"},
        "torn": {},
        "twin1": {"slipway_name": "twin"},
        "twin2": {"slipway_name": "twin"},
        "pl*": {"slipway_name": "pattern"},
    }
    for folder in ("group_vars", "host_vars"):
        (tmp_path / folder).mkdir()
    (tmp_path / "group_vars/clusters.yml").write_text(yaml.safe_dump(shared | {"slipway_hetzner": {"token": "s3cr3t"}}))
    (tmp_path / "host_vars/torn.yml").write_text("slipway_hetzner: {token: s3cr3t")

    def read():
        (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"clusters": {"hosts": hosts}}))
        return read_fleet(Settings.parse({"inventory": str(tmp_path)}))

    before = read()
    hosts["edited"]["release"] = "v1.34.4"
    hosts["plain"]["unrelated"] = 1
    after = read()

    paused = {name: each.paused for name, each in before.clusters.items()}
    assert paused == {"plain": False, "edited": False, "templated-eu": True}
    assert before.problems.keys() == {"undefined", "torn", "twin1", "twin2", "pl*"}
    assert "s3cr3t" not in before.model_dump_json()
    assert [name for name, each in before.clusters.items() if each != after.clusters[name]] == ["edited"]


def test_mirror_lists_again_after_a_broken_or_ended_watch():
    script = queue.Queue()

    def follow():
        while step := script.get(timeout=10):
            if isinstance(step, Exception):
                raise step
            yield step[0], [{"metadata": {"name": name}} for name in step[1]]

    def shows(names, *steps):
        for step in steps:
            script.put(step)
        eventually(lambda: mirror.items == (names and dict.fromkeys(names, True)), f"the mirror to show {names}", 5)

    mirror = Mirror(follow, bool, pause=0.001)
    shows("bc", ("LISTED", "ab"), ("ADDED", "c"), ("DELETED", "a"))
    shows("d", None, ("LISTED", "d"))
    shows(None, *[Unknown("ApiUnreachable", "restarting")] * 3)
    eventually(lambda: mirror.lost, "the API to count as lost", 5)
    shows("e", ("LISTED", "e"))
    assert not mirror.lost
    mirror.stop()
    script.put(None)
