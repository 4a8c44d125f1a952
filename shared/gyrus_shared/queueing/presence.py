"""Two signs of life from a worker: a heartbeat for callers, and a ping through its queue for the health check."""

import itertools
import threading
from contextlib import suppress
from typing import Any

import structlog
from celery import signals
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown
from kombu import Connection
from kombu.exceptions import OperationalError
from redis import RedisError

from gyrus_shared.queueing import queues

log = structlog.get_logger()

PING = "ping"
PING_SECONDS = 5
TRIES_PER_REPORT = 30


class Heartbeat:
    """A stopping worker keeps beating while it finishes its calls, but in a set that callers send no new calls to."""

    def __init__(self, worker: str, queue: str) -> None:
        self._worker, self._live, self._leaving = worker, queues.workers_key(queue), queues.leaving_key(queue)
        self.is_leaving = self._has_stopped = False
        self._changed = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def leave(self) -> None:
        self.is_leaving = True
        self._changed.set()

    def stop(self) -> None:
        self._has_stopped = True
        self._changed.set()
        if self._thread.is_alive():
            self._thread.join(queues.HEARTBEAT_SECONDS)

    def _run(self) -> None:
        while not self._has_stopped:
            with suppress(RedisError):  # the consumer reports an outage
                self._beat()
            self._changed.wait(queues.HEARTBEAT_SECONDS)
            self._changed.clear()
        with suppress(RedisError):
            for key in (self._live, self._leaving):
                queues.redis().zrem(key, self._worker)

    def _beat(self) -> None:
        now, _ = queues.redis().time()
        key = self._leaving if self.is_leaving else self._live
        with queues.redis().pipeline() as pipeline:
            pipeline.zrem(self._live, self._worker)
            pipeline.zadd(key, {self._worker: now})
            pipeline.zremrangebyscore(key, 0, now - queues.PRESUMED_DEAD_SECONDS - 1)
            pipeline.execute()


class QuickReconnectConsumer(Consumer):
    """Tries to reconnect to Redis at every heartbeat.

    Celery's own consumer backs off to 32 s, and calls would wait as long.
    """

    def ensure_connected(self, conn: Connection) -> Connection:
        tries, every = itertools.count(), queues.HEARTBEAT_SECONDS

        def report(error: Exception, _wait: float) -> None:
            if next(tries) % TRIES_PER_REPORT == 0:
                log.error("waiting for Redis", cause=str(error))

        conn.ensure_connection(report, interval_start=every, interval_step=0, callback=maybe_shutdown)
        return super().ensure_connected(conn)


def _ping() -> None:
    pass


class SelfCheck:
    """Sends the worker a task on a queue of its own. Receiving it needs no free thread, so a busy worker is healthy."""

    def __init__(self, worker: str) -> None:
        self.queue = queues.queue_name(PING, worker)
        self._heard = threading.Event()
        self._one_at_a_time = threading.Lock()
        queues.celery_app().task(name=PING)(_ping)
        signals.task_received.connect(self._on_receipt, weak=False)

    def is_received(self) -> bool:
        with self._one_at_a_time:
            self._heard.clear()
            try:
                queues.celery_app().send_task(PING, queue=self.queue)
                queues.redis().expire(self.queue, PING_SECONDS)
            except (RedisError, OperationalError):
                return False
            return self._heard.wait(PING_SECONDS)

    def _on_receipt(self, request: Any, **_: object) -> None:
        if request.name == PING:
            self._heard.set()
