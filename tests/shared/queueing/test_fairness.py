"""Repositories take turns at a worker's threads."""

import threading

import pytest

from gyrus_shared.queueing import fairness
from gyrus_shared.queueing.fairness import FairThreads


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
