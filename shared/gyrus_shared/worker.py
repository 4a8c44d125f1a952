"""Runs a service as a Celery worker that answers typed calls."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic

import structlog
from celery import signals
from prometheus_client import Counter, Histogram
from redis import Redis, RedisError

from gyrus_shared import queues
from gyrus_shared.errors import GyrusError
from gyrus_shared.messages.calls import Call, Caller, Envelope, Reply, Request
from gyrus_shared.observability import SECONDS_BUCKETS

log = structlog.get_logger()

CALLS = Counter("gyrus_calls", "Calls answered by this worker", ["call", "status"])
CALL_SECONDS = Histogram("gyrus_call_seconds", "Time spent answering a call", ["call"], buckets=SECONDS_BUCKETS)
QUEUE_SECONDS = Histogram("gyrus_queue_seconds", "Time a call waited for a worker", ["call"], buckets=SECONDS_BUCKETS)


@dataclass(frozen=True)
class Handler(Generic[Request, Reply]):
    call: Call[Request, Reply]
    answer: Callable[[Caller, Request], Reply]


def run_worker(service: str, pool: str, handlers: Iterable[Handler[Any, Any]], *, threads: int) -> None:
    """Serve until SIGTERM. Threads rather than processes, so that calls share one cache and one model."""
    app, queue = queues.celery_app(), queues.queue_name(service, pool)
    redis = Redis.from_url(
        queues.redis_url(),
        socket_timeout=queues.REDIS_TIMEOUT_SECONDS,
        socket_connect_timeout=queues.REDIS_TIMEOUT_SECONDS,
    )
    for handler in handlers:
        app.task(name=handler.call.name)(_as_task(handler, redis))

    stopping = threading.Event()
    heart = threading.Thread(target=_beat, args=(redis, queue, stopping), daemon=True)
    signals.worker_ready.connect(lambda **_: heart.start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # a receiver stops Celery from replacing our logging
    os.environ["C_FORCE_ROOT"] = "1"  # Celery objects to root because of pickle, which is not accepted here
    log.info("starting", pool=pool)
    options = ["--pool=threads", f"--concurrency={threads}", f"--queues={queue}"]
    app.worker_main(["--quiet", "worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])


def _as_task(handler: Handler[Any, Any], redis: Redis) -> Callable[[str], None]:
    name = handler.call.name

    def task(message: str) -> None:
        envelope = Envelope.model_validate_json(message)
        QUEUE_SECONDS.labels(name).observe(max(0, time.time() - envelope.sent_at))
        with (
            structlog.contextvars.bound_contextvars(request_id=envelope.request_id, call=name),
            CALL_SECONDS.labels(name).time(),
        ):
            status, body = _answer(handler, envelope)
        CALLS.labels(name, status).inc()
        key = queues.reply_key(envelope.caller.tenant_id, envelope.call_id)
        with redis.pipeline() as pipeline:
            pipeline.rpush(key, f"{status} {body}")
            pipeline.expire(key, handler.call.timeout)
            pipeline.execute()

    return task


def _answer(handler: Handler[Any, Any], envelope: Envelope) -> tuple[int, str]:
    try:
        request = handler.call.request.model_validate(envelope.request)
        return 200, handler.answer(envelope.caller, request).model_dump_json()
    except GyrusError as error:
        return error.status, str(error)
    except Exception:
        log.exception("call failed")
        return 500, f"The {handler.call.service} service failed. Its log has the cause under {envelope.request_id}."


def _beat(redis: Redis, queue: str, stopping: threading.Event) -> None:
    key, worker = queues.workers_key(queue), uuid.uuid4().hex
    while not stopping.is_set():
        with suppress(RedisError):  # Celery already reports an outage
            now, _ = redis.time()
            redis.zadd(key, {worker: now})
            redis.zremrangebyscore(key, 0, now - queues.PRESUMED_DEAD_SECONDS - 1)
        stopping.wait(queues.HEARTBEAT_SECONDS)
    with suppress(RedisError):
        redis.zrem(key, worker)
