"""Celery beat. It sends the ticks on which one worker of a service runs that service's `periodic.Every` tasks."""

import time
from contextlib import suppress
from typing import Any

from celery import signals
from celery.apps.beat import Beat
from celery.beat import Scheduler
from prometheus_client import Gauge
from redis import RedisError

from gyrus_shared.observability import check_health_with, observe
from gyrus_shared.queueing.periodic import TICK, TICK_SECONDS, TICKED_SERVICES
from gyrus_shared.queueing.queues import BEAT_LOCK_KEY, DEFAULT_POOL, celery_app, queue_name, redis

LOCK_SECONDS = 8
RENEW_SECONDS = 2


class LeaderScheduler(Scheduler):
    """Sends only while it holds a lock, so that other replicas stand by. It keeps no file."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._lock = redis().lock(BEAT_LOCK_KEY, timeout=LOCK_SECONDS, thread_local=False)
        self._leading = Gauge("gyrus_beat_leading", "1 in the one replica of beat that sends ticks")
        self._ticked_at = float("-inf")
        check_health_with(lambda: time.monotonic() - self._ticked_at < LOCK_SECONDS)

    def tick(self, *args: Any, **options: Any) -> float:
        leads = False
        with suppress(RedisError):  # which includes losing the lock
            leads = bool(self._lock.reacquire() if self._lock.owned() else self._lock.acquire(blocking=False))
            self._ticked_at = time.monotonic()
        self._leading.set(leads)
        return min(super().tick(*args, **options), RENEW_SECONDS) if leads else RENEW_SECONDS

    def close(self) -> None:
        with suppress(RedisError):
            self._lock.release()
        super().close()


def serve() -> None:
    observe("beat")
    app = celery_app()
    app.conf.beat_schedule = {
        service: {
            "task": TICK,
            "schedule": TICK_SECONDS,
            "options": {"queue": queue_name(service, DEFAULT_POOL), "expires": TICK_SECONDS},
        }
        for service in TICKED_SERVICES
    }
    signals.setup_logging.connect(lambda **_: None, weak=False)  # a receiver stops Celery from replacing our logging
    Beat(app=app, scheduler=f"{__name__}:LeaderScheduler", quiet=True, redirect_stdouts=False).run()
