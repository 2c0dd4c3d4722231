"""An OpenStack project, on the sandbox or on real services, seen through a client that is not the collection's."""

import gc
import os
import time
import uuid
from pathlib import Path

import openstack
import pytest
import yaml
from ansible_collections.slipway.cluster.plugins.module_utils.model.definition import Cluster
from ansible_collections.slipway.cluster.plugins.module_utils.model.options.base import merged
from ansible_collections.slipway.cluster.plugins.module_utils.store.locking import holder_for
from ansible_collections.slipway.cluster.plugins.module_utils.tasks.catalogue import TASKS, perform
from ansible_collections.slipway.cluster.plugins.module_utils.tasks.session import open_session
from ansible_collections.slipway.cluster.plugins.module_utils.tasks.task import Call

from tests.support.cluster import eventually

PARTS = ("network", "security_groups", "bastion", "load_balancer")
BASTION = {"enabled": True, "type": "small", "image": "tiny", "allowed_cidrs": ["192.0.2.0/24"]}
SMALL = {"type": "small", "image": "tiny"}
DEFINITION = {
    "cloud": "openstack",
    "distribution": "rke2",
    "version": "v1.34.3",
    "control_plane": {"replicas": 1, **SMALL},
}
# The lab has one project, and each test compares all of it before and after, so they take turns.
LAB_MARKS = (pytest.mark.lab, pytest.mark.xdist_group("openstack-lab"))
slow_on_the_lab = pytest.mark.parametrize(
    "console", ["sandbox", pytest.param("lab", marks=[*LAB_MARKS, pytest.mark.slow])], indirect=True
)
on_the_sandbox = pytest.mark.parametrize("console", ["sandbox"], indirect=True)
KINDS = {
    "servers": ("compute", "/servers", "/detail"),
    "server_groups": ("compute", "/os-server-groups", ""),
    "volumes": ("block_storage", "/volumes", "/detail"),
    **{kind: ("network", f"/{kind}", "") for kind in ("networks", "subnets", "routers", "ports", "floatingips")},
    **{kind: ("network", f"/{kind.replace('_', '-')}", "") for kind in ("security_groups", "security_group_rules")},
    **{
        kind: ("load_balancer", f"/lbaas/{kind}", "")
        for kind in ("loadbalancers", "listeners", "pools", "healthmonitors")
    },
}
COUNTED = [kind for kind in KINDS if kind not in ("security_group_rules", "listeners", "pools", "healthmonitors")]


class Console:
    def __init__(self, clouds_yaml, cloud):
        self.clouds_yaml, self.cloud = str(clouds_yaml), cloud
        self.settings = yaml.safe_load(Path(clouds_yaml).read_text())["clouds"][cloud]
        self.sdk = openstack.connect(load_yaml_config=False, load_envvars=False, api_timeout=60, **self.settings)

    def call(self, kind, method, suffix="", body=None, **query):
        service, path, _ = KINDS[kind]
        version = {"microversion": "2.60"} if service == "compute" else {}
        reply = getattr(self.sdk, service).request(path + suffix, method, json=body, params=query, **version)
        assert reply.ok, reply.text
        return reply.json() if reply.content else {}

    def all(self, kind, **fields):
        listed = self.call(kind, "GET", KINDS[kind][2])[kind]
        return [each for each in listed if fields.items() <= each.items()]

    def one(self, kind, **fields):
        (found,) = self.all(kind, **fields)
        return found

    def create(self, kind, **body):
        return self.call(kind, "POST", body={kind[:-1]: body})[kind[:-1]]

    def update(self, kind, resource, **body):
        self.call(kind, "PUT", f"/{resource['id']}", {kind[:-1]: body})

    def delete(self, kind, resource, **query):
        self.call(kind, "DELETE", f"/{resource['id']}", **query)

    def allocate(self):
        return self.create("floatingips", floating_network_id=self.one("networks", name="public")["id"])

    def settled(self, name):
        """The load balancer, once it takes writes."""
        return eventually(lambda: self.all("loadbalancers", name=name, provisioning_status="ACTIVE"), name)[0]

    def inventory(self):
        """Everything in the project, whoever made it. Neutron makes the default group when it is first asked."""
        return {
            (kind, each.get("name") or "", each["id"])
            for kind in COUNTED
            for each in self.all(kind)
            if each.get("name") != "default" and each.get("device_owner") != "network:dhcp"
        }


class Modules:
    """One cluster's OpenStack modules, called in this process."""

    def __init__(self, name=None, **settings):
        self.name = name or f"t{uuid.uuid4().hex[:6]}"
        self.settings = settings
        self.sections = {}

    def define(self, **settings):
        self.settings = merged(self.settings, settings)
        return self

    def attempt(self, module, check=False, **options):
        arguments = {"name": self.name, "openstack": self.settings, **self.sections, **options}
        task = TASKS.get(f"openstack_{module}") or TASKS[module]
        started = time.monotonic()
        result = perform(task, Call(arguments, check, holder_for(os.getpid()), Path(), lambda _: None))
        print(f"{module} {options.get('state', '')} {time.monotonic() - started:.1f} s: {result}")
        if os.environ.get("OS_CLOUD") == "lab":
            # A real task's connections end with its process. Left open, 100 of them take all of Neutron's threads.
            gc.collect()
        return result

    def session(self):
        """For what the lifecycle asks of a cloud, which it cannot get to where nothing boots."""
        cluster = Cluster.parse({"name": self.name, "cloud": "openstack", "openstack": self.settings, **self.sections})
        return open_session(
            TASKS["openstack_network"], Call({}, False, holder_for(os.getpid()), Path(), print), cluster
        )

    def run(self, module, **options):
        result = self.attempt(module, **options)
        assert not result.get("failed"), result["msg"]
        return result

    def refusal(self, module, **options):
        result = self.attempt(module, **options)
        assert result.get("failed"), result
        return f"{result['reason']}: {result['msg']}"

    def converge(self, module, **options):
        """Plans, applies and repeats: the plan must come true, and the repeat must change nothing."""
        planned, done = self.run(module, check=True, **options), self.run(module, **options)
        assert changes(done), "nothing was to be done"
        assert changes(planned) == changes(done)
        assert changes(self.run(module, **options)) == []
        return done

    def build(self, *parts):
        return [self.run(part) for part in parts or PARTS][-1]

    def destroy(self, **options):
        whole = {"cloud": "openstack", "state": "absent", "confirm": [self.name], **options}
        if self.run("cluster_record", stage="begin", **whole)["exists"]:
            self.run("cluster_bootstrap", **whole)
            for part in ("bastion", "load_balancer", "security_groups", "network"):
                self.run(part, state="absent")
            self.run("cluster_record", stage="end", **whole)


def changes(result):
    return [f"{each['action']} {each['kind']}" for each in result["changes"]]


def details(result):
    return "; ".join(each["detail"] for each in result["changes"])
