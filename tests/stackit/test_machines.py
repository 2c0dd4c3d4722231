"""Servers, through `stackit_machine` and through the calls that the lifecycle makes."""

import base64
import json

import pytest
from ansible_collections.slipway.cluster.plugins.module_utils.clouds.stackit.states import state_of

from tests.support.cluster import eventually
from tests.support.stackit import UBUNTU, server_body
from tests.support.stackit_cluster import USER_DATA, writes

ENCODED = base64.b64encode(USER_DATA.encode()).decode()


@pytest.fixture
def lab(lab):
    lab.build("network", "security_groups")
    return lab


def volumes(lab):
    return lab.iaas("GET", "/volumes")["items"]


def test_a_machine_is_planned_made_kept_started_and_removed(lab, box):
    box.inject("foreign_server")
    with lab.requests() as seen:
        assert lab.machine(check=True)["changed"]
    assert writes(seen) == []

    with lab.requests() as seen:
        made = lab.define(stackit={"ssh_keys": ["demo"]}).machine(image=UBUNTU)

    nic, order = (each["body"] for each in writes(seen))
    assert nic["securityGroups"] == [lab.one("security-groups", "worker")["id"]]
    assert (order["availabilityZone"], order["keypairName"], order["userData"]) == ("eu01-1", "demo", ENCODED)
    assert made["provider_id"] == f"stackit://{lab.one('servers', 'one')['id']}"
    assert made["addresses"] == [lab.one("nics", "one")["ipv4"]]
    eventually(lambda: lab.one("servers", "one")["status"] == "ACTIVE", "the server")
    assert not lab.machine()["changed"]
    assert lab.machine(zone="eu01-2")["reason"] == "FixedSetting"
    lab.stop_server(f"{lab.name}-one")
    assert lab.machine()["changes"][0]["detail"] == "start its stopped server"
    assert lab.machine(state="absent")["changed"]
    assert lab.marked("servers") == lab.marked("nics") == volumes(lab) == []
    assert not lab.machine(state="absent")["changed"]


def test_an_unpublished_zone_is_refused(lab):
    assert lab.machine(zone="eu01-7")["reason"] == "InvalidFailureDomain"
    assert lab.marked("nics") == []


def test_a_lost_server_is_reported_and_not_made_again(lab):
    lab.machine()
    lab.delete_server(f"{lab.name}-one")

    assert lab.machine()["reason"] == "InstanceNotFound"
    assert lab.marked("servers") == []
    lab.machine(state="absent")
    assert lab.machine()["changed"]


def test_user_data_reaches_no_result_error_or_state(lab, box):
    box.inject("error", method="POST", path="/servers$", status=400, code=f"bad value {ENCODED}")
    refused, made = lab.machine(), lab.machine()

    assert "STACKIT rejected POST servers" in refused["msg"]
    assert made["changed"]
    assert not [text for text in (ENCODED, "a secret") if text in json.dumps([refused, made, lab.state])]


def test_a_pool_lays_its_settings_over_the_clusters(lab):
    own = {"root_volume": {"size": 80}, "security_groups": ["default"]}
    lab.define(stackit={"root_volume": {"performance_class": "storage_premium_perf2"}})
    with lab.define(workers={"general": {"stackit": own}}).session() as session:
        lab.launch(session, "one", pool="general")
        settings = session.cloud.machine_settings(session.cluster.workers["general"])

    assert [(each["size"], each["performanceClass"]) for each in volumes(lab)] == [(80, "storage_premium_perf2")]
    assert len(lab.one("nics", "one")["securityGroups"]) == 2
    assert settings == {
        "stackit.root_volume": {"size": 80, "performance_class": "storage_premium_perf2"},
        "stackit.security_groups": ["default"],
    }


def test_a_failed_servers_boot_volume_is_deleted_with_it(lab):
    with lab.session() as session:
        name = lab.launch(session, "one")[0].name
    (volume,) = volumes(lab)
    lab.sandbox.inject("server_status", name=name, status="ERROR", message="No valid host")

    with lab.session() as session:
        session.cloud.delete_servers([session.cloud.servers()[name]])

    assert volumes(lab) == []
    assert [each["method"] for each in lab.sandbox.requests() if each["path"].endswith(volume["id"])] == ["DELETE"]


def test_destroy_lists_a_boot_volume_that_was_to_be_kept(lab):
    lab.define(stackit={"root_volume": {"delete_on_termination": False}}).machine()
    (volume,) = volumes(lab)

    assert lab.tear_down()["leftovers"] == [f"volume {volume['id']} (50 GB)"]
    lab.iaas("DELETE", f"/volumes/{volume['id']}")


def test_a_repeated_order_makes_one_server_even_if_reply_and_listing_are_lost(lab, box):
    with lab.session() as session:
        order = lab.order(session, "one")
        box.inject("lost_reply", method="POST", path="/servers$")
        assert session.cloud.create_servers([order]) == {}
        box.inject("omit", name=order.name, path="/servers$", times=99)

        assert session.cloud.create_servers([order]) == {}
        assert list(session.cloud.servers()) == [order.name]

    assert len(lab.marked("servers")) == len(lab.marked("nics")) == 1


def test_an_order_that_never_arrived_is_sent_again_with_the_same_interface(lab, box):
    with lab.session() as session:
        order = lab.order(session, "one")
        box.inject("error", method="POST", path="/servers$", status=503, code="unavailable")
        assert session.cloud.create_servers([order])[order.name].reason == "StackitUnreachable"
        assert session.cloud.plan_upkeep((), shrunk=False).steps == []
        nic = lab.one("nics", "one")

        (server,) = lab.launch(session, "one")

    assert server.private_address == nic["ipv4"]


def test_a_refused_order_leaves_no_interface(lab, box):
    lab.build("load_balancer")
    box.inject("quota", servers=0)

    assert "quota exceeded" in lab.fails("cluster_bootstrap", "Unfinished")
    assert len(lab.marked("nics")) == 1 + len(lab.state["machines"])


def test_twins_are_thinned_out_and_do_not_block_deletion(lab):
    with lab.session() as session:
        cloud, (server,) = session.cloud, lab.launch(session, "one")
        twin = server_body("twin", lab.marked("networks")[0]["id"], labels=lab.one("servers", "one")["labels"])
        lab.iaas("POST", "/servers", twin)

        assert cloud.servers()[server.name].id == server.id
        session.run.carry_out(cloud.plan_upkeep((), shrunk=False))
        assert lab.one("servers", "one")["id"] == server.id
        lab.iaas("POST", "/servers", twin)
        cloud.delete_servers([server])

    assert lab.marked("servers") == []


def test_a_server_without_our_mark_is_not_touched(lab):
    with lab.session() as session:
        (server,) = lab.launch(session, "one")
    labels = lab.one("servers", "one")["labels"]
    lab.iaas("PATCH", f"/servers/{server.id}", {"labels": {"slipway.cluster.uid": None}})

    lab.fails("stackit_network", "OwnershipMarkLost")
    lab.iaas("PATCH", f"/servers/{server.id}", {"name": "renamed", "labels": labels})
    with lab.session() as session:
        assert list(session.cloud.servers()) == [server.name]


def test_a_failed_deletion_is_an_error(lab, box):
    lab.machine()
    box.inject("failed_action", method="DELETE", path="/servers/")

    assert "could not delete" in lab.machine(state="absent")["msg"]


def test_trouble_sets_the_condition_and_warns_only_on_entering_it(lab, box):
    def look():
        with lab.session() as session:
            (server,) = session.cloud.servers().values()
        condition = lab.state["status"]["conditions"]["InstancesReady"]
        return server.state, server.fault, condition["status"], condition["reason"], len(session.run.warnings)

    with lab.session() as session:
        name = lab.launch(session, "one")[0].name
    box.inject("server_status", name=name, status="MIGRATING")
    assert look() == ("busy", "", "True", "InstanceBusy", 0)
    box.inject("server_status", name=name, status="ERROR", message="No valid host")
    assert look() == ("failed", "ERROR: No valid host", "False", "InstanceFailed", 1)
    assert look()[-1] == 0
    box.inject("server_status", name=name, status="PAUSED")
    assert look()[2:] == ("False", "InstancePaused", 1)
    box.clear_faults()
    assert look() == ("running", "", "True", "InstancesReady", 0)


@pytest.mark.parametrize(
    ("status", "power", "expected"),
    [
        ("ACTIVE", "RUNNING", ("running", "InstanceReady", False)),
        ("ACTIVE", "CRASHED", ("failed", "InstanceCrashed", True)),
        ("ACTIVE", "ERROR", ("failed", "InstancePowerError", True)),
        ("DELETING", "CRASHED", ("deleting", "InstanceDeleting", False)),
        ("DEALLOCATED", "STOPPED", ("stopped", "InstanceDeallocated", True)),
        ("RESCUE", "RUNNING", ("busy", "InstanceInRescue", True)),
        ("", "RUNNING", ("busy", "InstanceNotActive", False)),
        ("SOMETHING-NEW", None, ("busy", "InstanceNotActive", False)),
    ],
)
def test_states(status, power, expected):
    assert state_of({"status": status, "powerStatus": power}) == expected
