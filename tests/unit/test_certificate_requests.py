import pytest
from ansible_collections.slipway.cluster.plugins.module_utils.model.observation import Server
from ansible_collections.slipway.cluster.plugins.module_utils.workload.csr import violations

from tests.support.certificate_requests import serving_request

SERVER = Server("1", "web", "running", "10.0.0.2", ("192.0.2.2", "2001:db8::1"))


@pytest.mark.parametrize(
    ("edits", "faults"),
    [
        ({}, []),
        ({"dns": ["web", "kubernetes.default"]}, ["the machine is not kubernetes.default"]),
        ({"addresses": ["10.0.0.3"]}, ["the machine is not 10.0.0.3"]),
        ({"dns": [], "addresses": []}, ["it names no address"]),
        ({"node": "other"}, ["its subject is not exactly this node"]),
        ({"group": "system:masters"}, ["its subject is not exactly this node"]),
        ({"usages": ["server auth", "client auth"]}, ["its usages are not a server's"]),
        ({"ca": True}, ["it asks to be a CA"]),
    ],
)
def test_a_request_may_name_only_what_the_machine_is(edits, faults):
    honest = {"node": "web", "dns": ["web"], "addresses": SERVER.addresses}

    assert violations(serving_request(**honest | edits), SERVER) == faults


def test_an_unreadable_request_is_denied():
    assert violations({"request": "bm90IFBFTQ=="}, SERVER) == ["it cannot be parsed"]
