"""A cluster on whichever cloud the environment's credentials lead to, for `make test-live`."""

import json
import re
import secrets
import signal
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from tenacity import Retrying, stop_after_attempt, wait_fixed

from tests.support.cluster import ROOT, Cluster

SHAREABLE = ("host", "slipway_backup", "existing", "subnet", "router", "floating_address", "fixed_address", "public_ip")


class LiveCluster(Cluster):
    run_timeout = 3700

    def servers(self):
        with self.session("cluster_info") as session:
            return {name: server.id for name, server in session.cloud.servers().items()}


def fitted(cluster, options):
    """The user's settings, in the shape that the story needs, and with nothing that another cluster may be using."""
    variables = cluster.variables
    if shared := re.findall(rf'"({"|".join(SHAREABLE)})": (?!null|false|true|"[\d.]+/)', json.dumps(variables)):
        pytest.exit(f"{options.live} must make all that it uses; remove {', '.join(shared)}")
    pools = variables.get("slipway_workers") or {"general": variables["slipway_control_plane"]}
    variables["slipway_workers"] = {"general": next(iter(pools.values())) | {"replicas": 2}}
    variables.pop("slipway_passphrase", None)
    cluster.env.pop("SLIPWAY_PASSPHRASE", None)
    cluster.other_type = options.other_type or cluster.other_type
    return cluster.define(name=cluster.name, protected=False, paused=False)


@contextmanager
def live_cluster(options):
    name = f"live-{secrets.token_hex(3)}"
    # Not a temporary folder: should this process be killed, the state is needed to clean up.
    folder = ROOT / ".dev/live" / name
    folder.mkdir(parents=True)
    # Through a proxy on loopback, a run that is not to be billed would reach a real cloud.
    reach = {"SLIPWAY_TEST_ANYWHERE": "yes"} if options.billed else {"NO_PROXY": "*", "no_proxy": "*"}
    place = SimpleNamespace(env={"SLIPWAY_STATE_DIR": str(folder / "state"), "SLIPWAY_STATE_NAMESPACE": "", **reach})
    cluster = fitted(LiveCluster(place, options.live, folder, name), options)
    cluster.plan()
    sound = cluster.variables
    cluster.define(control_plane={"type": cluster.other_type}).plan()
    cluster.variables = sound
    print(
        f"\nIf this run is killed, clean up with: SLIPWAY_STATE_DIR={folder / 'state'} "
        f"ansible-playbook -i {cluster.inventory} slipway.cluster.destroy -e slipway_confirm={name}"
    )
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    for ending in endings:
        signal.signal(ending, signal.default_int_handler)
    try:
        yield cluster
    finally:
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        Retrying(stop=stop_after_attempt(3), wait=wait_fixed(10), reraise=True)(cluster.destroy)
