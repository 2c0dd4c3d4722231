"""A class of tests is one story: its tests share a cluster and run in order."""

import pytest

from tests.support.cluster import EXAMPLES, checked_cluster
from tests.support.live import live_cluster
from tests.support.sandbox import Sandbox
from tests.support.specs import violations


def pytest_generate_tests(metafunc):
    """A story runs for each example that its `examples` fits, and in `make test` for those in `quick`."""
    story = metafunc.cls
    examples = [example for example in EXAMPLES if getattr(story, "examples", "") in example]
    examples = ["live"] if metafunc.config.option.live else examples
    parameters = [
        pytest.param(
            example,
            marks=[
                pytest.mark.xdist_group(f"{story.__name__}-{example}"),
                *([] if example in getattr(story, "quick", ()) else [pytest.mark.slow]),
            ],
        )
        for example in examples
    ]
    metafunc.parametrize("cluster", parameters, indirect=True, scope="class")


@pytest.fixture(scope="class")
def cluster(request, tmp_path_factory):
    if request.param == "live":
        with live_cluster(request.config.option) as cluster:
            yield cluster
        return
    folder = tmp_path_factory.mktemp(request.param)
    with Sandbox.up(folder / "sandbox") as sandbox:
        with checked_cluster(sandbox, request.param, folder) as cluster:
            yield cluster
        assert violations(sandbox) == []


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Each story whole and in the order it is written; the lab's tests and the stories first, as they take longest."""

    def story(item):
        if item.get_closest_marker("lab"):
            return (-1,)
        on = getattr(item, "callspec", None) and item.callspec.params.get("cluster")
        return (0, item.cls.__name__, on, item.function.__code__.co_firstlineno) if on and item.cls else (1,)

    items.sort(key=story)
