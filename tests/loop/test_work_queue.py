"""The work queue, on a clock that the tests turn."""

from random import Random

import pytest
from ansible_collections.slipway.cluster.plugins.plugin_utils.loop.settings import Settings
from ansible_collections.slipway.cluster.plugins.plugin_utils.loop.work_queue import Reason, Rollout, WorkQueue


class Queue(WorkQueue):
    def __init__(self, clusters, **settings):
        """The clusters exist, and have had their first run."""
        self.time = 1000.0
        super().__init__(Settings.parse({"inventory": "-", **settings}), lambda: self.time, Random(1))
        for name in clusters:
            self.add(name)
            self.start(name)
            self.end(name)
        self.time += 1

    def take(self, after=0):
        self.time += after
        started = (self.start(name) for name in self.ready() if self.has_room())
        return {flight.cluster: flight for flight in started if flight}

    def rolling(self, after=0):
        return {name: flight.may_roll for name, flight in self.take(after).items()}

    def end(self, name, rollout=Rollout.NONE, failed=False, requeue_at=None):
        self.note_rollout(name, rollout)
        self.finish(name, failed=failed, requeue_at=requeue_at)

    def edit(self, names):
        for name in names:
            self.trigger(name, Reason.DEFINITION)

    def seconds_until_run(self):
        return next(seconds for seconds in range(1, 1000) if self.take(after=1))


def test_changes_during_a_run_become_one_more():
    queue = Queue("a")
    queue.edit("a")
    first = queue.take()["a"]
    for reason in (Reason.DEFINITION, Reason.UNHEALTHY, Reason.DEFINITION):
        queue.trigger("a", reason)
    assert (queue.take(after=30), queue.depth) == ({}, 1)

    queue.end("a")
    second = queue.take()["a"]
    queue.end("a")

    assert second.reasons == {Reason.DEFINITION, Reason.UNHEALTHY}
    assert second.run != first.run
    assert queue.take(after=60) == {}


def test_resyncs_are_spread_and_never_early():
    queue = Queue([str(number) for number in range(50)], max_runs=50)
    assert queue.take(after=598) == {}
    assert 10 < len(queue.take(after=61)) < 40
    queue.take(after=60)
    assert len(queue.flights) == 50


def test_back_off_doubles_up_to_a_limit_and_success_ends_it():
    queue, delays = Queue("a"), []
    queue.seconds_until_run()
    for failed in [True] * 8 + [False, True]:
        queue.end("a", failed=failed)
        delays.append(queue.seconds_until_run())
    assert delays[:8] == [5, 10, 20, 40, 80, 160, 300, 300]
    assert delays[8] >= 600 and delays[9] == 5


def test_only_an_edit_cuts_a_back_off_short():
    queue = Queue("a")
    queue.seconds_until_run()
    queue.end("a", failed=True)
    queue.trigger("a", Reason.CERTIFICATE)
    assert queue.take(after=2) == {}
    queue.edit("a")
    assert Reason.CERTIFICATE in queue.take()["a"].reasons


@pytest.mark.parametrize(("asked", "waited"), [(0, 1), (15, 15)])
def test_run_is_requeued_when_it_asks(asked, waited):
    queue = Queue("a")
    queue.seconds_until_run()
    queue.end("a", requeue_at=queue.time + asked)
    assert queue.seconds_until_run() == waited


def test_rollout_keeps_its_turn_across_runs_while_others_heal():
    queue = Queue("ab")
    queue.edit("ab")
    assert queue.rolling() == {"a": True, "b": False}
    queue.end("b", Rollout.WAITING)
    queue.end("a", Rollout.RUNNING, requeue_at=queue.time + 15)
    assert queue.rolling(after=5) == {}

    queue.trigger("b", Reason.UNHEALTHY)
    assert queue.rolling() == {"b": False}
    queue.end("b", Rollout.WAITING)
    assert queue.rolling(after=10) == {"a": True}

    queue.end("a")
    assert queue.take()["b"].reasons == {Reason.TURN}
    assert queue.flights["b"].may_roll


@pytest.mark.parametrize("ending", [{"rollout": Rollout.RUNNING, "failed": True}, {"rollout": Rollout.FAILING}])
def test_failed_rollout_holds_back_the_rest_until_it_is_mended(ending):
    queue = Queue("abc", max_rollouts=2)
    queue.edit("abc")
    assert queue.rolling() == {"a": True, "b": True, "c": False}
    queue.end("a", **ending)
    queue.end("b")
    queue.end("c", Rollout.WAITING)
    assert queue.rolling(after=2) == {}

    queue.edit("a")
    assert queue.rolling() == {"a": True}
    queue.end("a")
    assert queue.rolling() == {"c": True}


def test_turns_go_in_order_of_waiting_and_removal_frees_one():
    queue = Queue("abc")
    queue.note_rollout("a", Rollout.FAILING)
    for name in "cb":
        queue.note_rollout(name, Rollout.WAITING)
        assert queue.take(after=1) == {}
    queue.remove("a")
    assert queue.rolling() == {"c": True}


def test_turn_that_was_not_used_is_not_offered_over_and_over():
    queue = Queue("a")
    queue.note_rollout("a", Rollout.WAITING)
    assert queue.rolling() == {"a": True}
    queue.end("a", Rollout.WAITING)
    assert queue.rolling(after=60) == {}


def test_new_loop_gives_the_turn_to_the_rollout_under_way():
    queue = Queue("")
    for name, rollout in {"a": Rollout.WAITING, "b": Rollout.RUNNING, "new": Rollout.BARRED}.items():
        queue.add(name)
        queue.note_rollout(name, rollout)
    assert queue.rolling() == {"a": False, "b": True, "new": False}


def test_healing_goes_first_when_runs_are_scarce():
    queue = Queue("abc", max_runs=1)
    queue.edit("ab")
    queue.trigger("c", Reason.UNHEALTHY)
    assert (list(queue.take()), queue.depth) == (["c"], 2)


def test_cluster_that_comes_back_waits_for_its_old_run():
    queue = Queue("a")
    queue.seconds_until_run()
    queue.remove("a")
    queue.add("a")
    assert queue.take(after=5) == {}
    queue.end("a")
    assert list(queue.take(after=1)) == ["a"]
