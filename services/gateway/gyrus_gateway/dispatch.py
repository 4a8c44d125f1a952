"""Sends a call to a worker and waits for its reply, without holding a thread while it waits."""

import functools
import time
from collections.abc import AsyncGenerator
from contextlib import suppress

import anyio
from fastapi.concurrency import run_in_threadpool
from redis import RedisError
from redis.asyncio import Redis

from gyrus_shared import queues
from gyrus_shared.calling import Exchange, redis_explained
from gyrus_shared.errors import Busy, Unavailable
from gyrus_shared.messages.calls import Call, Caller, Reply, Request, StreamedCall

START_SECONDS = 20  # how long a streamed call may wait for a free thread
LISTENER_SECONDS = 15


@functools.cache
def redis() -> Redis:
    timeout = queues.REDIS_TIMEOUT_SECONDS
    client: Redis = Redis.from_url(
        queues.redis_url(), socket_timeout=timeout, socket_connect_timeout=timeout, max_connections=2000
    )
    return client


async def live_workers(queue: str) -> set[object]:
    now, _ = await redis().time()
    return set(await redis().zrangebyscore(*queues.live_range(queue, now)))


async def dispatch(call: Call[Request, Reply], caller: Caller, request: Request) -> Reply:
    exchange = await run_in_threadpool(lambda: Exchange(call, caller, request))
    with redis_explained():
        while True:
            patience = exchange.patience()
            if exchange.is_due(await live_workers(exchange.queue)):
                await run_in_threadpool(exchange.send)
            if popped := await redis().blpop([exchange.reply_key], timeout=patience):
                return exchange.reply(popped[1])


async def stream(
    call: StreamedCall[Request, Reply], caller: Caller, request: Request
) -> AsyncGenerator[str | Reply, None]:
    """Text as it comes, then the reply. Closing the generator, or cancelling its task, stops the worker."""
    exchange = await run_in_threadpool(lambda: Exchange(call, caller, request))
    listener, began = queues.listener_key(exchange.reply_key), time.monotonic()
    worker: bytes | None = None
    next_look = began
    try:
        with redis_explained():
            while True:
                patience = exchange.patience()
                if time.monotonic() >= next_look:
                    next_look = time.monotonic() + queues.HEARTBEAT_SECONDS
                    await redis().set(listener, 1, ex=LISTENER_SECONDS)
                    if worker is None:
                        await _await_start(exchange, began)
                if popped := await redis().blpop([exchange.reply_key], timeout=patience):
                    status, body = queues.read_frame(popped[1])
                    if status == queues.STARTED:
                        worker = body.encode()
                    elif status == queues.TEXT:
                        yield body
                    else:
                        yield exchange.reply(popped[1])
                        return
                elif worker and worker not in await live_workers(exchange.queue):
                    raise Unavailable(f"The {call.service} service stopped while answering. See `gyrus logs`.")
    finally:
        with anyio.CancelScope(shield=True), suppress(RedisError):
            await redis().delete(listener, exchange.reply_key)


async def _await_start(exchange: Exchange[Request, Reply], began: float) -> None:
    if time.monotonic() > began + START_SECONDS:
        raise Busy(f"The {exchange.call.service} service is too busy. Try again shortly, or run more of its workers.")
    if exchange.is_due(await live_workers(exchange.queue)):
        await run_in_threadpool(exchange.send)
