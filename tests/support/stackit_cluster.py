"""The STACKIT example, driven module by module in this process."""

import json
import os
from contextlib import contextmanager
from unittest import mock

from ansible_collections.slipway.cluster.plugins.module_utils.model.protocols import Order
from ansible_collections.slipway.cluster.plugins.module_utils.model.record import MachineRecord

from tests.support.cluster import Cluster, eventually

PARTS = ("network", "security_groups", "load_balancer", "bastion")
BASTION = {"enabled": True, "type": "c2i.1", "image": "ubuntu-24.04", "allowed_cidrs": ["192.0.2.0/24"]}
USER_DATA = "#cloud-config\n# a secret that is long enough to be recognised\n"


class StackitCluster(Cluster):
    def __init__(self, sandbox, folder, name):
        super().__init__(sandbox, "stackit-rke2", folder, name)
        self.env = {key: value for key, value in self.env.items() if key in sandbox.env} | {"HOME": str(folder)}
        self.env["PATH"] = os.environ["PATH"]

    def call(self, module, check=False, env=None, **options):
        with mock.patch.dict(os.environ, clear=True):
            return super().call(module, check, env, **options)

    def ok(self, module, **options):
        result = self.call(module, **options)
        assert not result.get("failed"), result["msg"]
        return result

    def fails(self, module, reason, **options):
        result = self.call(module, **options)
        assert result.get("reason") == reason, result
        return result["msg"]

    def build(self, *parts):
        """What each module changed, as text."""
        results = [self.ok(f"stackit_{part}") for part in parts or PARTS]
        return [" ".join(change.values()).strip() for result in results for change in result["changes"]]

    def machine(self, **options):
        wanted = {"machine": f"{self.name}-one", "type": "c2i.2", "image": "ubuntu-24.04", "user_data": USER_DATA}
        return self.call("stackit_machine", **wanted | options)

    def tear_down(self):
        confirmed = {"state": "absent", "confirm": [self.name]}
        if self.ok("cluster_record", stage="begin", **confirmed)["exists"]:
            self.ok("cluster_bootstrap", **confirmed)
            for part in reversed(PARTS):
                self.ok(f"stackit_{part}", state="absent")
            return self.ok("cluster_record", stage="end", **confirmed)
        return None

    @contextmanager
    def session(self):
        """For the calls that the lifecycle makes, which need no machine to boot."""
        with mock.patch.dict(os.environ, clear=True), super().session() as session:
            yield session

    def order(self, session, suffix, pool="control-plane"):
        name, machines = f"{self.name}-{suffix}", session.run.record.machines
        machines.setdefault(name, MachineRecord(name=name, pool=pool, zone="eu01-1", spec={}, created_at=0))
        return Order(name, pool, "eu01-1", "c2i.2", "ubuntu-24.04", USER_DATA)

    def launch(self, session, *suffixes, pool="control-plane"):
        orders = [self.order(session, suffix, pool) for suffix in suffixes]
        assert session.cloud.create_servers(orders) == {}
        eventually(lambda: all(each.state == "running" for each in session.cloud.servers().values()), "the servers")
        servers = session.cloud.servers()
        for order in orders:
            session.run.record.machines[order.name].server_id = servers[order.name].id
        return [servers[order.name] for order in orders]

    def iaas(self, *call):
        return self.sandbox.stackit("iaas", *call)

    def marked(self, kind):
        return self.iaas("GET", f"/{kind}?label_selector=slipway.cluster.name={self.name}")["items"]

    def one(self, kind, suffix):
        (found,) = [each for each in self.marked(kind) if each["labels"]["slipway.cluster.resource"].endswith(suffix)]
        return found

    def balancer(self, method="GET", body=None):
        return self.sandbox.stackit("loadbalancer", method, f"/load-balancers/{self.name}-api", body)

    def targets(self):
        """The addresses in the pools, which must agree."""
        (addresses,) = {frozenset(each["ip"] for each in pool["targets"]) for pool in self.balancer()["targetPools"]}
        return addresses

    @contextmanager
    def requests(self):
        earlier, seen = len(self.sandbox.requests()), []
        yield seen
        seen += self.sandbox.requests()[earlier:]

    def key(self, purpose="read_write"):
        return json.loads(self.sandbox.stackit_keys[purpose])


def writes(requests):
    return [each for each in requests if each["method"] != "GET" and each["path"] != "/token"]
