"""Following a section of the manual as a user would."""

import re
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import yaml
from ansible_collections.slipway.cluster.plugins.module_utils.model.options.base import merged

from tests.support.cluster import BIN, ROOT, RUN_TIMEOUT, checked_cluster
from tests.support.sandbox import Sandbox
from tests.support.specs import violations


def block(heading, language):
    pages = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("addons", "operations"))
    section = re.search(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", pages)[1]
    return re.search(rf"(?ms)^```{language}\n(.*?)^```", section)[1]


def adopt(cluster, heading, repo=None):
    """Add the section's variables to the cluster's. Charts come from `repo`."""
    text = re.sub(r"repo: \S+", f"repo: {repo}", block(heading, "yaml"))
    cluster.variables = merged(cluster.variables, yaml.safe_load(text))


def follow(cluster, heading, instead=("", "")):
    return shell(cluster, block(heading, "sh").replace(*instead))


def shell(cluster, script, succeeds=True):
    cluster.inventory.write_text(yaml.safe_dump({"clusters": {"hosts": {cluster.name: cluster.variables}}}))
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=cluster.folder,
        env=cluster.env | {"KUBECONFIG": str(cluster.state_folder / "kubeconfig"), "HOME": str(cluster.folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=RUN_TIMEOUT,
        check=False,
    )
    print(done.stdout)
    assert (done.returncode == 0) == succeeds, done.stdout[-3000:]
    cluster._note_endpoint()
    return done.stdout


@contextmanager
def prod_cluster(example, folder):
    with Sandbox.up(folder / "sandbox") as sandbox:
        with checked_cluster(sandbox, example, folder, "prod") as cluster:
            cluster.env |= {f"HELM_{kind}_HOME": str(folder / "helm") for kind in ("CACHE", "CONFIG", "DATA")}
            yield cluster.define(control_plane={"replicas": 1})
        assert violations(sandbox) == []


def write_chart(folder, version, **templates):
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text(yaml.safe_dump({"apiVersion": "v2", "name": folder.name, "version": version}))
    for name, text in templates.items():
        (folder / f"templates/{name}.yaml").write_text(text)
    return folder


def package(chart, into):
    subprocess.run([BIN / "helm", "package", chart, "--destination", into], check=True)


@contextmanager
def repository(folder):
    """Serves the archives in a folder as a chart repository."""
    subprocess.run([BIN / "helm", "repo", "index", folder], check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
