"""Calls to a service that the test itself plays, on the stack's Redis."""

import asyncio
import time

import pytest

from gyrus_gateway import dispatch
from gyrus_shared.errors import Busy, InProgress, NotReady, Unavailable
from gyrus_shared.messages.calls import Call, Caller, StreamedCall
from gyrus_shared.messages.usage import Spend
from gyrus_shared.queueing import backlog, queues
from gyrus_shared.queueing.calling import PendingCall, call
from gyrus_shared.queueing.fairness import PlainThreads
from gyrus_shared.queueing.worker import Handler, ReceivedCall, StreamHandler, _as_task

CALLER, QUEUE = Caller(tenant_id=1), queues.queue_name("idle", queues.DEFAULT_POOL)
ASK, STREAM = Call("idle.ask", Spend, Spend), StreamedCall("idle.stream", Spend, Spend)


@pytest.fixture
def redis(stack, configure):
    configure(GYRUS_REDIS_URL=f"{stack.redis_url}?db=6")
    cached = (queues.redis, queues.celery_app, dispatch.redis)
    for each in cached:
        each.cache_clear()
    yield queues.redis()
    queues.redis().flushdb()
    for each in cached:
        each.cache_clear()


def add_deaf_worker(redis):
    redis.zadd(queues.workers_key(QUEUE), {"deaf": redis.time()[0] + 3600})


def test_a_call_is_not_even_sent_to_a_service_without_workers(redis):
    with pytest.raises(Unavailable, match="The idle service is down"):
        call(ASK, CALLER, Spend())
    assert redis.llen(QUEUE) == 0


def test_a_call_is_sent_once_and_given_up_at_its_timeout(redis):
    add_deaf_worker(redis)
    with pytest.raises(Unavailable, match=r"did not answer within 1\.5 s"):
        call(ASK, CALLER, Spend(), timeout=1.5)
    assert redis.llen(QUEUE) == 1


def test_a_streamed_call_that_no_thread_takes_is_withdrawn(redis, monkeypatch):
    add_deaf_worker(redis)
    monkeypatch.setattr(backlog, "START_SECONDS", 0.5)

    async def listen():
        try:
            return [part async for part in dispatch.stream(STREAM, CALLER, Spend())]
        finally:
            await dispatch.redis().aclose()

    with pytest.raises(Busy):
        asyncio.run(listen())
    assert redis.mget(redis.keys("gyrus:reply:*")) == [b"nobody"]


def deliver(exchange, worker):
    """Whether that worker ran it."""
    ran, kind = [], StreamHandler if exchange.call is STREAM else Handler
    handler = kind(exchange.call, lambda *_: ran.append(True) or Spend())
    threads = PlainThreads(1)
    _as_task(handler, worker, exchange.pool, threads)(exchange.envelope.model_dump_json())
    threads.shutdown()
    return bool(ran)


def test_a_call_runs_once_and_only_while_someone_waits(redis):
    add_deaf_worker(redis)
    doubled, withdrawn, unheard = exchanges = [PendingCall(each, CALLER, Spend()) for each in (ASK, ASK, STREAM)]
    for exchange in exchanges:
        exchange.ensure_sent()
    assert backlog.depth_and_age(QUEUE, queues.now())[0] == 3

    assert deliver(doubled, "first") is True
    assert deliver(doubled, "second") is False
    assert doubled.withdraw() is False
    assert withdrawn.withdraw() is True
    assert deliver(withdrawn, "first") is False
    assert deliver(unheard, "first") is False
    assert backlog.depth_and_age(QUEUE, queues.now()) == (0, 0)


def test_a_call_is_sent_again_once_if_its_worker_has_died_but_not_while_it_is_finishing(redis):
    add_deaf_worker(redis)
    exchange = PendingCall(ASK, CALLER, Spend())
    exchange.ensure_sent()
    assert backlog.take(QUEUE, exchange.reply_key, "first", 60)
    redis.zadd(queues.leaving_key(QUEUE), {"first": redis.time()[0] + 3600})
    exchange.ensure_sent()
    assert redis.llen(QUEUE) == 1

    redis.delete(queues.leaving_key(QUEUE))
    exchange.ensure_sent()
    assert redis.llen(QUEUE) == 2
    assert backlog.take(QUEUE, exchange.reply_key, "second", 60)
    with pytest.raises(Unavailable, match="stopped twice"):
        exchange.ensure_sent()


def test_what_was_lost_with_redis_is_sent_again_unless_it_may_have_begun_to_stream(redis):
    add_deaf_worker(redis)
    plain, streamed = exchanges = [PendingCall(each, CALLER, Spend()) for each in (ASK, STREAM)]
    for exchange in exchanges:
        exchange.ensure_sent()
    redis.flushdb()
    add_deaf_worker(redis)

    plain.ensure_sent()
    with pytest.raises(Unavailable, match="Redis was restarted"):
        streamed.ensure_sent()
    assert redis.llen(QUEUE) == 1
    assert deliver(plain, "deaf") is True


def told_to_wait(redis, caller=CALLER):
    """Sends a call to a worker that cannot answer yet."""

    def answer(*_):
        raise InProgress("It is being built.", "build:7")

    add_deaf_worker(redis)
    pending = PendingCall(ASK, caller, Spend())
    pending.ensure_sent()
    ReceivedCall(Handler(ASK, answer), pending.envelope, "deaf", pending.pool)()
    with pytest.raises(InProgress) as told:
        pending.reply(redis.lpop(pending.reply_key))
    return pending, told.value


def test_a_caller_who_was_told_to_wait_wakes_only_for_new_word_of_its_own_topic(redis):
    queues.announce(CALLER.tenant_id, "build:7")
    time.sleep(0.005)  # Redis tells them apart by the millisecond
    pending, progress = told_to_wait(redis)
    queues.announce(CALLER.tenant_id, "build:8")
    queues.announce(CALLER.tenant_id + 1, "build:7")
    streams = pending.start_over(progress)["streams"]
    assert not redis.xread(streams)
    queues.announce(CALLER.tenant_id, "build:7")
    assert redis.xread(streams)


def test_word_that_comes_before_the_caller_has_begun_to_wait_is_not_missed(redis):
    pending, progress = told_to_wait(redis)
    queues.announce(CALLER.tenant_id, "build:7")
    assert redis.xread(**pending.start_over(progress))


def test_a_caller_who_will_not_wait_is_told_how_far_the_work_has_got(redis):
    pending, progress = told_to_wait(redis, Caller(tenant_id=1, max_wait=0))
    with pytest.raises(NotReady, match=r"^It is being built\.$"):
        pending.start_over(progress)
