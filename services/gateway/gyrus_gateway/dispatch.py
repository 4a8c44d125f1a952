"""Sends a call to a worker and waits for its reply, without holding a thread while it waits."""

import functools
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress

import anyio
from fastapi.concurrency import run_in_threadpool
from redis import RedisError
from redis.asyncio import Redis

from gyrus_gateway.leaving import ClientLeft, has_left
from gyrus_shared.errors import InProgress, Unavailable
from gyrus_shared.messages.calls import Call, Caller, InRepo, Reply, Request, StreamedCall
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.calling import Exchange, redis_explained

LISTENER_SECONDS = 15


@functools.cache
def redis() -> Redis:
    timeout = queues.REDIS_TIMEOUT_SECONDS
    client: Redis = Redis.from_url(
        queues.redis_url(), socket_timeout=timeout, socket_connect_timeout=timeout, max_connections=2000
    )
    return client


async def live_workers(queue: str) -> set[object]:
    queues.fail_if_frozen()
    now, _ = await redis().time()
    return set(await redis().zrangebyscore(*queues.live_range(queue, now)))


async def dispatch(call: Call[Request, Reply], caller: Caller, request: Request, pool: str | None = None) -> Reply:
    """`pool` spares a look-up of the repository that the request names."""
    return call.reply.model_validate_json(await dispatch_for_json(call, caller, request, pool))


async def dispatch_to_any(call: Call[Request, Reply], caller: Caller, request: Request, pools: Sequence[str]) -> Reply:
    """For a call that any pool can answer. They are tried in order, and one that is down is passed over."""
    *earlier, last = pools
    for pool in earlier:
        with suppress(Unavailable):
            return await dispatch(call, caller, request, pool)
    return await dispatch(call, caller, request, last)


async def dispatch_for_json(call: Call[Request, Reply], caller: Caller, request: Request, pool: str | None) -> str:
    if pool or not isinstance(request, InRepo):
        exchange = Exchange(call, caller, request, pool=pool)
    else:
        exchange = await run_in_threadpool(lambda: Exchange(call, caller, request))
    try:
        with redis_explained():
            while True:
                await run_in_threadpool(exchange.tend)
                if popped := await redis().blpop([exchange.reply_key], timeout=exchange.patience()):
                    try:
                        return exchange.body(popped[1])
                    except InProgress as progress:
                        await anyio.sleep(exchange.start_over(progress))
                        if await has_left():
                            raise ClientLeft("The client left.") from None
                # One that has started is seen through, so that the audit log tells how it ended.
                if exchange.is_waiting and await has_left() and await _withdraw(exchange):
                    raise ClientLeft("The client left.")
    finally:
        await _withdraw(exchange)


async def stream(
    call: StreamedCall[Request, Reply], caller: Caller, request: Request
) -> AsyncGenerator[str | Reply, None]:
    """Text as it comes, then the reply. Closing the generator, or cancelling its task, stops the worker."""
    exchange = await run_in_threadpool(lambda: Exchange(call, caller, request))
    listener, next_look = queues.listener_key(exchange.reply_key), time.monotonic()
    try:
        with redis_explained():
            queues.fail_if_frozen()
            while True:
                if time.monotonic() >= next_look:
                    next_look = time.monotonic() + queues.HEARTBEAT_SECONDS
                    await redis().set(listener, 1, ex=LISTENER_SECONDS)
                    await run_in_threadpool(exchange.tend)
                if popped := await redis().blpop([exchange.reply_key], timeout=exchange.patience()):
                    status, body = queues.read_frame(popped[1])
                    if status != queues.TEXT:
                        yield exchange.reply(popped[1])
                        return
                    exchange.is_waiting = False
                    yield body
    finally:
        with anyio.CancelScope(shield=True), suppress(RedisError):
            queues.fail_if_frozen()
            await redis().delete(listener, exchange.reply_key)
        await _withdraw(exchange)


async def _withdraw(exchange: Exchange[Request, Reply]) -> bool:
    with anyio.CancelScope(shield=True):
        if exchange.is_waiting:
            return await run_in_threadpool(exchange.withdraw)
    return False
