"""A cluster on whichever cloud the environment's credentials lead to, for `make test-live`."""

import os
import secrets
import signal
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

from ansible_collections.slipway.cluster.plugins.module_utils.model.definition import Definition
from ansible_collections.slipway.cluster.plugins.module_utils.store.locking import holder_for
from ansible_collections.slipway.cluster.plugins.module_utils.tasks.catalogue import TASKS
from ansible_collections.slipway.cluster.plugins.module_utils.tasks.session import open_session
from ansible_collections.slipway.cluster.plugins.module_utils.tasks.task import Call

from tests.support.cluster import ROOT, Cluster


class LiveCluster(Cluster):
    run_timeout = 3700

    def servers(self):
        sections = {key.removeprefix("slipway_"): value for key, value in self.variables.items()}
        call = Call({}, False, holder_for(os.getpid()), self.folder, print)
        with (
            mock.patch.dict(os.environ, self.env),
            open_session(TASKS["cluster_info"], call, Definition.parse({"name": self.name, **sections})) as session,
        ):
            return {name: server.id for name, server in session.cloud.servers().items()}


@contextmanager
def live_cluster(options):
    name = f"live-{secrets.token_hex(3)}"
    # Not a temporary folder: should this process be killed, the state is needed to clean up.
    folder = ROOT / ".dev/live" / name
    folder.mkdir(parents=True)
    place = SimpleNamespace(env={"SLIPWAY_STATE_DIR": str(folder / "state"), "SLIPWAY_STATE_NAMESPACE": ""})
    cluster = LiveCluster(place, options.live, folder, name)
    # Whatever the file says, this must never be taken for a cluster that exists, nor resist its removal.
    cluster.define(name=name, protected=False, paused=False)
    cluster.other_type = options.other_type or cluster.other_type
    if options.billed:
        del cluster.env["PYTHONPATH"]
    print(
        f"\nIf this run is killed, clean up with: SLIPWAY_STATE_DIR={folder / 'state'} "
        f"ansible-playbook -i {cluster.inventory} slipway.cluster.destroy -e slipway_confirm={name}"
    )
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        yield cluster
    finally:
        cluster.destroy()
