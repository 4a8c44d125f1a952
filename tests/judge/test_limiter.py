"""The shared limit and the circuit breaker, as two workers on a real Redis see them, on a clock that the test moves."""

import asyncio
import uuid
from collections import Counter
from itertools import cycle

import pytest
from redis.asyncio import Redis

from gyrus_judge.breaker import FAILURES_TO_OPEN, OPEN_SECONDS, Breaker, Circuit
from gyrus_judge.limiter import Limiter, Waiter
from gyrus_shared.messages.judge import Priority

QUESTION, REPORT = Priority
TOKENS, REQUESTS = 100_000, 40


class Workers:
    def __init__(self, url, runner):
        self.now, self.run, key = 1_000.0, runner.run, f"test:{uuid.uuid4().hex}"
        self.clients = [Redis.from_url(url), Redis.from_url(url)]
        self.limiters = cycle([Limiter(each, key, REQUESTS, TOKENS, lambda: self.now) for each in self.clients])
        self.breakers = cycle([Breaker(each, f"{key}:breaker", lambda: self.now) for each in self.clients])

    def ask(self, waiter, max_wait=60):
        return self.run(next(self.limiters).ask(waiter, max_wait))

    def compete(self, calls, seconds):
        """Each call (tenant, priority, tokens a request) always has a request waiting. Gives the tokens granted."""
        waiters, granted = [Waiter(*call) for call in calls], Counter()
        for _ in range(seconds * 10):
            for n in range(len(waiters)):
                while not self.ask(waiter := waiters[n]):
                    granted[waiter.tenant_id] += waiter.tokens
                    waiters[n] = Waiter(*calls[n])
            self.now += 0.1
        return granted

    def breaker(self, verb):
        return self.run(getattr(next(self.breakers), verb)())


@pytest.fixture
def workers(stack):
    with asyncio.Runner() as runner:
        yield (both := Workers(stack.redis_url, runner))
        for client in both.clients:
            runner.run(client.aclose())


def test_simultaneous_requests_get_no_more_than_the_bucket_holds(workers):
    async def rush():
        return await asyncio.gather(*(next(workers.limiters).ask(Waiter(n, QUESTION, 9_000), 0) for n in range(40)))

    assert workers.run(rush()).count(0) == TOKENS // 9_000


def test_a_tenant_alone_has_the_whole_rate_and_no_more(workers):
    assert 10.6 * TOKENS <= workers.compete([(1, QUESTION, 20_000)], 10)[1] <= 11 * TOKENS


def test_reports_alone_have_the_whole_rate_too(workers):
    assert 10 * TOKENS <= workers.compete([(1, REPORT, 20_000)], 10)[1] <= 11 * TOKENS


def test_small_requests_are_limited_by_their_number(workers):
    assert 3.8 * REQUESTS <= workers.compete([(1, QUESTION, 1)], 3)[1] <= 4 * REQUESTS


@pytest.mark.parametrize("priority", Priority)
def test_tenants_share_equally_however_many_calls_they_make_and_however_large(workers, priority):
    workers.compete([(1, priority, 30_000)], 5)  # time alone leaves no debt
    granted = workers.compete([*[(1, priority, 30_000)] * 6, (2, priority, 30_000), (3, priority, 5_000)], 15)
    assert granted.total() >= 14 * TOKENS
    assert all(share == pytest.approx(granted.total() / 3, rel=0.12) for share in map(granted.get, (1, 2, 3)))


def test_a_question_passes_the_reports_that_were_waiting(workers):
    reports = [(1, REPORT, 30_000)] * 4
    workers.compete(reports, 2)
    assert workers.ask(Waiter(2, QUESTION, 30_000)) == 0
    assert workers.compete([(2, QUESTION, 30_000), *reports], 3).keys() == {2}


def test_a_wait_past_the_deadline_is_refused_without_waiting_and_holds_nobody_up(workers):
    assert workers.ask(Waiter(1, QUESTION, 60 * TOKENS)) == 0  # larger than the bucket
    assert workers.ask(Waiter(2, QUESTION, TOKENS), max_wait=5) == pytest.approx(60)
    assert not workers.run(next(workers.limiters).admit(Waiter(2, QUESTION, TOKENS), latest=0))
    assert workers.ask(Waiter(3, QUESTION, TOKENS)) == pytest.approx(60)


def test_the_place_of_a_worker_that_died_is_given_up(workers):
    workers.ask(Waiter(1, QUESTION, TOKENS))
    assert workers.ask(Waiter(2, QUESTION, TOKENS)) > 0
    workers.now += 1.5
    assert workers.ask(Waiter(3, QUESTION, TOKENS)) == 0


def test_a_pause_holds_for_every_worker_and_tenant(workers):
    workers.run(next(workers.limiters).pause(30))
    assert [workers.ask(Waiter(tenant, QUESTION, 1), 0) for tenant in (1, 2)] == [30, 30]
    workers.now += 30
    assert workers.ask(Waiter(2, QUESTION, 1)) == 0


def test_an_estimate_that_was_too_high_is_refunded(workers):
    workers.ask(Waiter(1, QUESTION, TOKENS))
    workers.run(next(workers.limiters).refund(20_000))
    assert [workers.ask(Waiter(1, QUESTION, 20_000)) for _ in range(2)] == [0, pytest.approx(0.2)]


def test_one_blip_does_not_open_the_circuit_however_many_requests_it_fails(workers):
    for _ in range(4 * FAILURES_TO_OPEN):
        workers.breaker("failed")
    assert workers.breaker("enter") is Circuit.CLOSED


def test_an_outage_opens_the_circuit_for_all_until_a_single_probe_succeeds(workers):
    for _ in range(FAILURES_TO_OPEN):
        assert workers.breaker("enter") is Circuit.CLOSED
        workers.now += 0.5
        workers.breaker("failed")
    for outcome in ("failed", "succeeded"):
        assert [workers.breaker("enter") for _ in range(2)] == [Circuit.OPEN] * 2
        workers.now += OPEN_SECONDS
        assert [workers.breaker("enter") for _ in range(2)] == [Circuit.HALF_OPEN, Circuit.OPEN]
        workers.breaker(outcome)
    assert [workers.breaker("enter") for _ in range(2)] == [Circuit.CLOSED] * 2
