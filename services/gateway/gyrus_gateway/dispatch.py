"""Sends a call to a worker and waits for its reply, without holding a thread while it waits."""

import functools
import time
import uuid

import structlog
from fastapi.concurrency import run_in_threadpool
from kombu.exceptions import OperationalError
from redis import RedisError
from redis.asyncio import Redis

from gyrus_shared import queues
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, Unavailable
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages.calls import Call, Caller, Envelope, InRepo, Reply, Request


@functools.cache
def redis() -> Redis:
    timeout = queues.REDIS_TIMEOUT_SECONDS
    client: Redis = Redis.from_url(
        queues.redis_url(), socket_timeout=timeout, socket_connect_timeout=timeout, max_connections=2000
    )
    return client


async def live_workers(queue: str) -> set[object]:
    now, _ = await redis().time()
    return set(await redis().zrangebyscore(queues.workers_key(queue), now - queues.PRESUMED_DEAD_SECONDS, "+inf"))


async def dispatch(call: Call[Request, Reply], caller: Caller, request: Request) -> Reply:
    pool = await run_in_threadpool(_pool_of, caller, request) if isinstance(request, InRepo) else queues.DEFAULT_POOL
    envelope = Envelope(
        call_id=uuid.uuid4().hex,
        request_id=structlog.contextvars.get_contextvars().get("request_id", ""),
        sent_at=time.time(),
        caller=caller,
        request=request.model_dump(mode="json"),
    )
    try:
        status, _, body = (await _exchange(call, pool, envelope)).partition(b" ")
    except (RedisError, OperationalError) as error:
        raise Unavailable("Redis is not answering. Try again shortly; `gyrus doctor` checks it.") from error
    if int(status) != 200:
        raise GyrusError.with_status(int(status), body.decode())
    return call.reply.model_validate_json(body)


def _pool_of(caller: Caller, request: InRepo) -> str:
    with transaction(caller.tenant_id) as db:
        return find_repo(db, request.repo).pool


async def _exchange(call: Call[Request, Reply], pool: str, envelope: Envelope) -> bytes:
    queue, reply_key = (
        queues.queue_name(call.service, pool),
        queues.reply_key(envelope.caller.tenant_id, envelope.call_id),
    )
    send = functools.partial(
        queues.celery_app().send_task, call.name, [envelope.model_dump_json()], queue=queue, expires=call.timeout
    )
    deadline = time.monotonic() + call.timeout
    sent_to: set[object] = set()
    sends = 0
    while time.monotonic() < deadline:
        if not (workers := await live_workers(queue)):
            raise Unavailable(f"The {call.service} service is down: pool {pool!r} has no worker. Try `gyrus doctor`.")
        # A worker that has gone may have taken the call with it. Only one resend: the call may be what killed it.
        if not sent_to or not sent_to <= workers:
            if (sends := sends + 1) > 2:
                raise Unavailable(f"The {call.service} service stopped twice while answering. See `gyrus logs`.")
            sent_to = workers
            await run_in_threadpool(send)
        if popped := await redis().blpop([reply_key], timeout=1):
            reply = popped[1]
            assert isinstance(reply, bytes)
            return reply
    raise Unavailable(f"The {call.service} service did not answer within {call.timeout} s.")
