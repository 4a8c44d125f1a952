"""Sends a call to a worker and waits for its reply, without holding a thread while it waits."""

import functools
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress

import anyio
from fastapi.concurrency import run_in_threadpool
from redis import RedisError
from redis.asyncio import Redis

from gyrus_gateway.disconnects import ClientLeft, has_left
from gyrus_shared.errors import InProgress, Unavailable
from gyrus_shared.messages.calls import Call, Caller, InRepo, Reply, Request, StreamedCall
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.calling import PendingCall, redis_explained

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
        pending = PendingCall(call, caller, request, pool=pool)
    else:
        pending = await run_in_threadpool(lambda: PendingCall(call, caller, request))
    try:
        with redis_explained():
            while True:
                await run_in_threadpool(pending.ensure_sent)
                if popped := await redis().blpop([pending.reply_key], timeout=pending.seconds_to_wait()):
                    try:
                        return pending.body(popped[1])
                    except InProgress as progress:
                        await redis().xread(**pending.start_over(progress))
                        if await has_left():
                            raise ClientLeft("The client left.") from None
                # One that has started is seen through, so that the audit log tells how it ended.
                if pending.is_waiting and await has_left() and await _withdraw(pending):
                    raise ClientLeft("The client left.")
    finally:
        await _withdraw(pending)


async def stream(
    call: StreamedCall[Request, Reply], caller: Caller, request: Request
) -> AsyncGenerator[str | Reply, None]:
    """Text as it comes, then the reply. Closing the generator, or cancelling its task, stops the worker."""
    pending = await run_in_threadpool(lambda: PendingCall(call, caller, request))
    listener, next_look = queues.listener_key(pending.reply_key), time.monotonic()
    try:
        with redis_explained():
            queues.fail_if_frozen()
            while True:
                if time.monotonic() >= next_look:
                    next_look = time.monotonic() + queues.HEARTBEAT_SECONDS
                    await redis().set(listener, 1, ex=LISTENER_SECONDS)
                    await run_in_threadpool(pending.ensure_sent)
                if popped := await redis().blpop([pending.reply_key], timeout=pending.seconds_to_wait()):
                    status, body = queues.read_frame(popped[1])
                    if status != queues.TEXT:
                        yield pending.reply(popped[1])
                        return
                    pending.is_waiting = False
                    yield body
    finally:
        with anyio.CancelScope(shield=True), suppress(RedisError):
            queues.fail_if_frozen()
            await redis().delete(listener, pending.reply_key)
        await _withdraw(pending)


async def _withdraw(pending: PendingCall[Request, Reply]) -> bool:
    with anyio.CancelScope(shield=True):
        if pending.is_waiting:
            return await run_in_threadpool(pending.withdraw)
    return False
