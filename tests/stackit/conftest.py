"""One sandbox, whose servers boot nothing, serves all these tests. Each has a cluster of its own, and destroys it."""

from itertools import count

import pytest

from tests.support.sandbox import Sandbox
from tests.support.specs import violations
from tests.support.stackit_cluster import StackitCluster

NUMBERS = count()


@pytest.fixture(scope="package")
def stackit_sandbox(tmp_path_factory):
    with Sandbox.up(tmp_path_factory.mktemp("stackit") / "sandbox", machines=False) as sandbox:
        yield sandbox
        # The foreign server's name breaks the document on purpose.
        assert [each for each in violations(sandbox) if "name: 'a_b' does not match" not in each] == []


@pytest.fixture
def box(stackit_sandbox):
    yield stackit_sandbox
    stackit_sandbox.clear_faults()


@pytest.fixture
def lab(box, tmp_path):
    cluster = StackitCluster(box, tmp_path, f"lab{next(NUMBERS)}")
    yield cluster
    box.clear_faults()
    cluster.tear_down()
    assert [each for each in box.resources() if each["name"].startswith(cluster.name)] == []
    assert cluster.marked("public-ips") == []
    assert not cluster.state_folder.exists()
