"""Repositories take turns at a worker's threads."""

import threading

import pytest

from gyrus_shared.queueing import fairness
from gyrus_shared.queueing.fairness import FairThreads
from tests.harness import eventually


@pytest.fixture
def never_idle(monkeypatch):
    monkeypatch.setattr(fairness, "IDLE_SHARE", -1)
    monkeypatch.setattr(fairness, "LONG_SECONDS", 3600)


def test_a_crowd_does_not_keep_another_repository_waiting(never_idle):
    threads, release, answered = FairThreads(8), threading.Event(), threading.Event()
    for _ in range(50):
        threads.submit("busy", release.wait)
    threads.submit("quiet", answered.set)
    assert answered.wait(30)
    assert threads.is_behind
    release.set()
    threads.shutdown()


def test_repositories_that_wait_take_turns(never_idle, monkeypatch):
    monkeypatch.setattr(fairness, "AT_ONCE", 1)
    threads, release, order = FairThreads(8), threading.Event(), []
    threads.submit("first", release.wait)
    for repo in "aaabbc":
        threads.submit(repo, lambda repo=repo: order.append(repo))
    release.set()
    threads.shutdown()
    assert "".join(order) == "abcaba"


def test_calls_that_only_wait_run_side_by_side_but_leave_threads_for_others(monkeypatch):
    monkeypatch.setattr(fairness, "IDLE_SHARE", 1000)
    threads, together = FairThreads(6 + fairness.RESERVED_THREADS), threading.Barrier(7)
    release, answered = threading.Event(), threading.Event()

    def wait():
        together.wait(30)
        release.wait()

    for _ in range(6):
        threads.submit("busy", wait)
    together.wait(30)
    for _ in range(20):
        threads.submit("busy", release.wait)
    threads.submit("quiet", answered.set)
    assert answered.wait(30)
    release.set()
    threads.shutdown()


def crowded(threads):
    """Gives the event that lets the crowd's first call end, and the numbers of the others as they are run."""
    release, ran = threading.Event(), []
    threads.submit("busy", release.wait)
    for number in range(fairness.CROWD_CALLS):
        threads.submit("busy", lambda number=number: ran.append(number))
    return release, ran


def test_a_helper_is_given_the_oldest_call_of_the_longest_queue(never_idle, monkeypatch):
    monkeypatch.setattr(fairness, "AT_ONCE", 1)
    threads = FairThreads(8)
    assert threads.give_away(0) is None
    release, ran = crowded(threads)
    threads.submit("quiet", lambda: None)
    threads.give_away(0)()
    threads.give_away(0)()
    assert ran == [0, 1]
    release.set()
    threads.shutdown()
    assert ran == list(range(fairness.CROWD_CALLS))


def test_while_another_repository_is_asked_a_crowd_is_left_to_helpers_until_they_stop(never_idle, monkeypatch):
    monkeypatch.setattr(fairness, "HELP_SECONDS", 3600)
    monkeypatch.setattr(fairness, "RECENT_SECONDS", 3600)
    threads, answered = FairThreads(8), threading.Event()
    threads.give_away(0)
    threads.submit("quiet", lambda: None)
    release, ran = crowded(threads)
    release.set()
    eventually(lambda: threads.is_empty)
    threads.submit("quiet", answered.set)
    assert answered.wait(30)
    assert ran == []
    monkeypatch.setattr(fairness, "HELP_SECONDS", 0)
    threads.shutdown()
    assert ran == list(range(fairness.CROWD_CALLS))


def test_a_crowd_that_is_in_nobodys_way_has_this_process_too(never_idle, monkeypatch):
    monkeypatch.setattr(fairness, "HELP_SECONDS", 3600)
    threads = FairThreads(8)
    threads.give_away(0)
    release, ran = crowded(threads)
    assert not threads.is_crowding_others
    release.set()
    eventually(lambda: ran == list(range(fairness.CROWD_CALLS)))
