"""What a process does by the clock. Work that belongs to a tenant, or must not be lost, is a job instead."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import structlog

from gyrus_shared.errors import Unavailable
from gyrus_shared.queueing import queues

log = structlog.get_logger()

TICK = "tick"
TICK_SECONDS = 10
TICKED_SERVICES = ("ingest", "memory", "review")


@dataclass(frozen=True)
class Every:
    seconds: float
    run: Callable[[], object]
    # Usually each process runs it. With this, one worker of the default pool does, on a tick from beat, and
    # `seconds` is rounded to whole ticks. A tick may be lost or doubled.
    on_one_worker: bool = False

    def run_logging_errors(self) -> None:
        try:
            self.run()
        except Unavailable:
            pass  # /health reports an outage
        except Exception:
            log.exception("periodic task failed", task=self.run.__name__)


@contextmanager
def repeating(tasks: Iterable[Every]) -> Iterator[None]:
    """Each task has a thread, so that a slow one delays no other. It first runs at once."""
    stopped = threading.Event()

    def repeat(task: Every) -> None:
        while not stopped.is_set():
            task.run_logging_errors()
            stopped.wait(task.seconds)

    for task in tasks:
        if not task.on_one_worker:
            threading.Thread(target=repeat, args=(task,), daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def run_on_tick(tasks: Iterable[Every]) -> None:
    for task in (task for task in tasks if task.on_one_worker):
        key = f"gyrus:periodic:{task.run.__module__}.{task.run.__name__}"
        lasts = max(1, round(task.seconds - TICK_SECONDS / 2))  # it must have expired when the due tick comes
        if queues.redis().set(key, 1, nx=True, ex=lasts):
            task.run_logging_errors()
