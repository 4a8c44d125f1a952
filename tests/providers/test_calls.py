"""Calls to a service that the test itself plays, on the stack's Redis."""

import asyncio

import pytest

from gyrus_gateway import dispatch
from gyrus_shared import queues
from gyrus_shared.calling import call
from gyrus_shared.errors import Busy, Unavailable
from gyrus_shared.messages.calls import Call, Caller, StreamedCall
from gyrus_shared.messages.usage import Spend
from gyrus_shared.worker import Listener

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
    monkeypatch.setattr(dispatch, "START_SECONDS", 0.5)

    async def listen():
        try:
            return [part async for part in dispatch.stream(STREAM, CALLER, Spend())]
        finally:
            await dispatch.redis().aclose()

    with pytest.raises(Busy):
        asyncio.run(listen())
    assert redis.keys("gyrus:reply:*") == []


def test_a_streamed_call_runs_once_and_only_while_someone_listens(redis):
    listener = Listener(queues.reply_key(1, "call"), timeout=60)
    assert not listener.claim("first")
    redis.set(queues.listener_key(listener.key), 1)
    assert [listener.claim("first"), listener.claim("second")] == [True, False]
    assert redis.lrange(listener.key, 0, -1) == [b"100 first"]
