"""The ingest service: what it answers, and what it runs in the background."""

import threading
from typing import Any

from gyrus_ingest import previews, registry, runner
from gyrus_ingest.probe import probe
from gyrus_shared.messages import repos
from gyrus_shared.observability import observe
from gyrus_shared.queues import celery_app
from gyrus_shared.worker import Handler, run_worker

HANDLERS: list[Handler[Any, Any]] = [
    Handler(repos.INDEX, registry.request_index),
    Handler(repos.REMOVE, registry.remove),
    Handler(repos.PLAN, previews.plan),
    Handler(repos.COVERAGE, previews.coverage),
    Handler(repos.CHECK_EMBEDDER, probe),
]
CALL_THREADS = 6  # beyond the jobs' slots, so that a call never waits for a job


def serve(pool: str) -> None:
    observe("ingest")
    celery_app().task(name=runner.WORK_TASK)(runner.work)
    for loop in (runner.sweep, runner.resume):
        threading.Thread(target=loop, args=(pool,), daemon=True).start()
    run_worker("ingest", pool, HANDLERS, threads=sum(runner.SLOTS.values()) + CALL_THREADS)
