import runpy
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.cluster import checked_cluster
from tests.support.sandbox import Sandbox
from tests.support.specs import violations
from tests.support.state_api import StateNamespace, running_state_api

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--live", type=Path, help="run the chosen stories on the cloud of this one-cluster inventory")
    parser.addoption("--other-type", help="with --live, a second server type of that cloud")
    parser.addoption("--billed", action="store_true", help="with --live, leave loopback and accept the cost")


def pytest_configure(config):
    if not (config.option.live and config.option.billed):
        runpy.run_path(str(Path(__file__).parent / "support/guard/sitecustomize.py"))


def pytest_terminal_summary(terminalreporter):
    """The figures that tests record, such as the longest gap between writes."""
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            terminalreporter.write_line(f"{report.nodeid.partition('::')[2].partition('@')[0]}: {name}: {value}")


@pytest.fixture
def hetzner(tmp_path):
    """The Hetzner and RKE2 example, on a sandbox whose servers boot nothing."""
    with Sandbox.up(tmp_path / "sandbox", machines=False) as sandbox:
        with checked_cluster(sandbox, "hetzner-rke2", tmp_path) as cluster:
            yield cluster
        assert violations(sandbox) == []


@pytest.fixture(scope="session")
def state_api(tmp_path_factory):
    with running_state_api(tmp_path_factory.mktemp("state-api")) as api:
        yield api


@pytest.fixture
def namespace(state_api):
    return StateNamespace(state_api)
