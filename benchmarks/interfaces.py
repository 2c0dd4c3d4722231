"""Each module as the only task of a playbook, and the inventory plugins with many clusters."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .clusters import Site, example, site
from .measure import ROOT, Figure, medians, row, timed

_CLUSTERS = 200
_INVENTORY = str(Path(sys.executable).with_name("ansible-inventory"))
_EXAMPLES = {"hetzner": "hetzner-rke2", "openstack": "openstack-talos", "stackit": "stackit-rke2"}
_ON_OPENSTACK = ("talos_control_plane", "cluster_backup")
# They need a Kubernetes API of their own, or a cluster that is lost.
_LEFT_OUT = ("cluster_api_crds", "cluster_move", "cluster_restore")


def rows() -> Iterator[str]:
    with site() as box:
        clusters = {cloud: example(name, 1, replicas=1) for cloud, name in _EXAMPLES.items()}
        clusters["openstack"]["slipway_backup"] = {"directory": str(box.folder / "backups")}
        box.define(**clusters)
        box.play("apply")
        yield from _inventory_rows(box)

        empty = _alone(box, "hetzner", "ansible.builtin.debug", {})
        figures = {}
        for name in sorted(path.stem for path in ROOT.glob("plugins/modules/*.py") if path.stem not in _LEFT_OUT):
            prefix = name.partition("_")[0]
            cloud = prefix if prefix in clusters else "openstack" if name in _ON_OPENSTACK else "hetzner"
            options: dict[str, object] = {"run": "timed"} if name == "run_receipt" else {}
            if name.endswith("_machine"):
                pool = clusters[cloud]["slipway_control_plane"]
                options = {"machine": "extra", "type": pool["type"], "image": pool["image"]}
            figures[name] = _alone(box, cloud, f"slipway.cluster.{name}", options)
    ranked = sorted(figures, key=lambda name: figures[name].seconds)
    for rank, name in (("quickest", ranked[0]), ("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
        yield row(f"The {rank} of {len(ranked)} modules alone: `{name}`", figures[name], "one `debug` task", empty)


def _alone(box: Site, host: str, module: str, options: dict[str, object]) -> Figure:
    playbook = box.folder / "alone.yml"
    play = {"hosts": host, "connection": "local", "gather_facts": False, "tasks": [{module: options}]}
    playbook.write_text(json.dumps([play]))
    # The first run makes what is missing.
    return min((box.play(playbook) for _ in range(2)), key=lambda each: each.seconds)


def _inventory_rows(box: Site) -> Iterator[str]:
    names = [f"c{number}" for number in range(_CLUSTERS)]
    states, manifests = box.folder / "states", box.folder / "manifests"
    state = (box.folder / "state/hetzner/state.json").read_text()
    manifest = (ROOT / "examples/cluster-api/manifests/hetzner-talos.yaml").read_text()
    manifests.mkdir()
    for name in names:
        (states / name).mkdir(parents=True)
        copy = json.loads(state.replace('"hetzner-', f'"{name}-')) | {"name": name}
        (states / name / "state.json").write_text(json.dumps(copy))
        (manifests / f"{name}.yaml").write_text(
            manifest.replace("demo", name).replace("name: hetzner", f"name: {name}")
        )
    sources = {
        "plain.yml": {"clusters": {"hosts": {name: example("hetzner-talos") for name in names}}},
        "machines.yml": {"plugin": "slipway.cluster.machines", "clusters": names},
        "all.cluster_api.yml": {
            "plugin": "slipway.cluster.cluster_api",
            "manifests": ["manifests"],
            "environment": ["HCLOUD_TOKEN"],
        },
    }
    for name, source in sources.items():
        (box.folder / name).write_text(json.dumps(source))
    env = box.env | {"SLIPWAY_STATE_DIR": str(states)}
    listings = [
        partial(timed, [_INVENTORY, "-i", str(box.folder / name), "--graph"], env, box.requests, names[-1])
        for name in sources
    ]
    plain, machines, cluster_api = medians(3, *listings)
    yield row(f"Inventory `machines`, {_CLUSTERS} clusters", machines, "a plain inventory", plain)
    yield row(f"Inventory `cluster_api`, {_CLUSTERS} clusters", cluster_api, "a plain inventory", plain)
