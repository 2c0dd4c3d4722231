"""`slipway_replace` and `slipway_remove_first`."""

import pytest

from tests.support.harness import Harness


@pytest.mark.parametrize("pool", ["control-plane", "w"])
@pytest.mark.parametrize("settings", [{}, {"hold_rollouts": True}, {"pool_defaults": {"strategy": "OnDelete"}}])
def test_a_named_machine_is_replaced_once_and_after_its_successor_has_come(pool, settings):
    harness = Harness(**settings).created()
    first, named, last = harness.names(pool)

    assert harness.define(replace=[named]).apply() == set()

    (successor,) = set(harness.names(pool)) - {first, last}
    assert [name for _, name in harness.machine_changes()] == [successor, named]
    harness.assert_converged()


@pytest.mark.parametrize("position", range(3))
def test_a_preferred_machine_goes_only_when_its_pool_shrinks(position):
    harness = Harness(control_plane={"replicas": 5}).created()
    workers, members = harness.names("w"), harness.names("control-plane")
    named = [workers[position], *members[position + 1 : position + 3]]
    harness.define(remove_first=named).assert_converged()

    assert harness.define(workers={"w": {"replicas": 2}}, control_plane={"replicas": 3}).apply() == set()

    assert sorted(name for _, name in harness.machine_changes()) == sorted(named)
