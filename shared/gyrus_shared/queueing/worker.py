"""Runs a service as a Celery worker that answers typed calls."""

import os
import time
import uuid
import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

import structlog
from celery import signals
from celery.exceptions import SecurityWarning
from prometheus_client import Counter, Histogram
from redis import RedisError

from gyrus_shared.disk import DiskFull, disk_is_full
from gyrus_shared.errors import GyrusError, InProgress
from gyrus_shared.index.repos import removal_explained
from gyrus_shared.jobs.runner import LaneRunner, running_jobs
from gyrus_shared.messages.calls import Call, Caller, Envelope, Reply, Request, StreamedCall
from gyrus_shared.observability import SECONDS_BUCKETS, check_health_with
from gyrus_shared.queueing import backlog, queues
from gyrus_shared.queueing.calling import redis_explained
from gyrus_shared.queueing.fairness import FairThreads, PlainThreads
from gyrus_shared.queueing.periodic import TICK, Every, repeating, run_on_tick
from gyrus_shared.queueing.presence import Heartbeat, QuickReconnectConsumer, SelfCheck

log = structlog.get_logger()

CALLS = Counter("gyrus_calls", "Calls answered by this worker", ["call", "status"])
CALL_SECONDS = Histogram("gyrus_call_seconds", "Time spent answering a call", ["call"], buckets=SECONDS_BUCKETS)
QUEUE_SECONDS = Histogram("gyrus_queue_seconds", "Time a call waited", ["call", "pool"], buckets=SECONDS_BUCKETS)


@dataclass(frozen=True)
class Handler(Generic[Request, Reply]):
    call: Call[Request, Reply]
    answer: Callable[[Caller, Request], Reply]


@dataclass(frozen=True)
class Listener:
    """Whoever waits for a call's reply."""

    key: str
    timeout: int

    def push(self, status: int, body: str) -> None:
        with queues.redis().pipeline() as pipeline:
            pipeline.rpush(self.key, f"{status} {body}")
            pipeline.expire(self.key, self.timeout)
            pipeline.execute()

    def tell(self, text: str) -> None:
        self.push(queues.TEXT, text)

    def has_left(self) -> bool:
        return not queues.redis().exists(queues.listener_key(self.key))


@dataclass(frozen=True)
class StreamHandler(Generic[Request, Reply]):
    call: StreamedCall[Request, Reply]
    answer: Callable[[Caller, Request, Listener], Reply]


AnyHandler = Handler[Any, Any] | StreamHandler[Any, Any]


@dataclass(frozen=True)
class ReceivedCall:
    handler: AnyHandler
    envelope: Envelope
    worker: str
    pool: str

    @property
    def repo(self) -> Hashable:
        return self.envelope.caller.tenant_id, self.envelope.request.get("repo")

    def __call__(self) -> None:
        """Claims the call, and sends its reply."""
        handler, envelope, name = self.handler, self.envelope, self.handler.call.name
        listener = Listener(queues.reply_key(envelope.caller.tenant_id, envelope.call_id), handler.call.timeout)
        # It may have been withdrawn, or sent twice.
        try:
            queue = queues.queue_name(handler.call.service, self.pool)
            is_ours = backlog.take(queue, listener.key, self.worker, listener.timeout)
            if not is_ours or (isinstance(handler, StreamHandler) and listener.has_left()):
                return
        except RedisError:
            return
        QUEUE_SECONDS.labels(name, self.pool).observe(waited := max(0, time.time() - envelope.sent_at))
        with structlog.contextvars.bound_contextvars(request_id=envelope.request_id, call=name):
            started = time.perf_counter()
            status, body = _answer(handler, envelope, listener)
            CALL_SECONDS.labels(name).observe(seconds := time.perf_counter() - started)
            CALLS.labels(name, status).inc()
            log.info("call", status=status, seconds=round(seconds, 4), waited=round(waited, 4))
        with suppress(RedisError):  # its caller has met the same outage, and has given up or sent it again
            listener.push(status, body)


def run_worker(
    service: str,
    pool: str,
    handlers: Iterable[AnyHandler],
    *,
    threads: int | FairThreads,
    lanes: Sequence[LaneRunner] = (),
    periodic: Sequence[Every] = (),
) -> None:
    """Serve until SIGTERM. Celery only receives the calls, which run on threads that share one cache and one model.

    Background work starts once the worker is ready: Celery sets itself up lazily, and not safely from two threads.
    """
    background = ExitStack()
    runner = PlainThreads(threads) if isinstance(threads, int) else threads

    def on_ready(**_: object) -> None:
        heartbeat.start()
        background.enter_context(repeating(periodic))
        background.enter_context(running_jobs(lanes))

    def tick() -> None:
        with suppress(RedisError):
            run_on_tick(periodic)

    def receive_tick() -> None:
        runner.submit(None, tick)

    app, queue, worker = queues.celery_app(), queues.queue_name(service, pool), uuid.uuid4().hex
    for handler in handlers:
        app.task(name=handler.call.name)(_as_task(handler, worker, pool, runner))
    app.task(name=TICK)(receive_tick)

    heartbeat, self_check = Heartbeat(worker, queue), SelfCheck(worker)
    check_health_with(lambda: not heartbeat.is_leaving and self_check.is_received())
    signals.worker_init.connect(lambda sender, **_: setattr(sender, "consumer_cls", QuickReconnectConsumer), weak=False)
    signals.worker_ready.connect(on_ready, weak=False)
    signals.worker_shutting_down.connect(lambda **_: heartbeat.leave(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # a receiver stops Celery from replacing our logging
    # Celery objects to root because of pickle, which is not accepted here.
    os.environ["C_FORCE_ROOT"] = "1"
    warnings.simplefilter("ignore", SecurityWarning)
    with Path(os.devnull).open("wb") as nowhere:  # Celery writes plain lines there as it stops, and logs are JSON
        os.dup2(nowhere.fileno(), 1)
    log.info("starting", pool=pool)
    options = ["--pool=solo", f"--queues={queue},{self_check.queue}"]
    try:
        app.worker_main(["--quiet", "worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])
    finally:
        runner.shutdown()
        heartbeat.stop()
        background.close()


def _as_task(handler: AnyHandler, worker: str, pool: str, runner: FairThreads | PlainThreads) -> Callable[[str], None]:
    def task(message: str) -> None:
        received = ReceivedCall(handler, Envelope.model_validate_json(message), worker, pool)
        runner.submit(received.repo, received)

    return task


def _answer(handler: AnyHandler, envelope: Envelope, listener: Listener) -> tuple[int, str]:
    try:
        request = handler.call.request.model_validate(envelope.request)
        with removal_explained(envelope.caller.tenant_id), redis_explained():
            if isinstance(handler, StreamHandler):
                return 200, handler.answer(envelope.caller, request, listener).model_dump_json()
            return 200, handler.answer(envelope.caller, request).model_dump_json()
    except Exception as error:
        if disk_is_full():  # git and the libraries each report that in their own way
            return DiskFull.status, str(DiskFull())
        if isinstance(error, InProgress):
            return error.status, f"{error.topic} {error}"
        if isinstance(error, GyrusError):
            return error.status, str(error)
        log.exception("call failed")
        return 500, f"The {handler.call.service} service failed. Its log has the cause under {envelope.request_id}."
