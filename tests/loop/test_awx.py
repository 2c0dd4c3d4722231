"""The rulebook that launches job templates."""

import json

from tests.loop.awx import TOKEN, Awx
from tests.loop.rulebook import Rulebook, is_whole, save, small_cluster
from tests.support.lifecycle import assert_whole
from tests.support.sandbox import Sandbox


def test_jobs_act_on_the_events_cluster_only_though_the_limit_is_dropped(tmp_path):
    inventory = tmp_path / "inventory"
    with Sandbox.up(tmp_path / "sandbox") as sandbox:
        shop, other = (small_cluster(sandbox, tmp_path, name, workers=0) for name in ("shop", "other"))
        save(inventory, shop.define(name="shop"), host="007")
        save(inventory, other)
        # The loop has the store, and no cloud credential.
        env = {key: value for key, value in shop.env.items() if not key.startswith("HCLOUD_")}
        env["EDA_JOB_TEMPLATE_REFRESH_DELAY"] = "1"
        with Awx("Slipway reconcile", inventory, shop.env) as awx:
            controller = ("--controller-url", awx.url, "--controller-token", TOKEN)
            with Rulebook(inventory, env, *controller, name="reconcile_awx", hosts="007") as loop:
                loop.until(lambda: is_whole(shop) and loop.runs(shop), "the cluster")
                shop.define(workers={"general": {"replicas": 1}})
                save(inventory, shop, host="007")
                loop.until(lambda: is_whole(shop), "a worker")
                loop.rest()
                loop.until(lambda: {job.status for job in awx.jobs} == {"successful"}, "the jobs to end", 20)
                assert loop.runs(shop) == len(awx.jobs) >= 2

        assert_whole(shop)
        assert not other.state_folder.exists()
        for job in awx.jobs:
            assert (job.launch["limit"], job.launch["extra_vars"]["slipway_hosts"]) == ("007", "007")
            assert job.hosts == {"007"}
            assert shop.secrets_in(json.dumps([job.launch, job.events])) == []
