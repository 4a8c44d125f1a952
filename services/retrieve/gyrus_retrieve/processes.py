"""One interpreter uses one core, so a worker that falls behind starts further processes, and ends them when idle.

Each is a whole worker of the pool. They share the mapped index, and their metrics are served by the first.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

import structlog
from prometheus_client import REGISTRY, Metric

from gyrus_shared.children import Child, ChildDied
from gyrus_shared.cores import usable_cores

log = structlog.get_logger()

MOST_PROCESSES = 8
LOOK_SECONDS = 0.25
BEHIND_LOOKS = 6  # in a row, after which a process is added
BUSY_SHARE = 0.2  # of a core. With less, calls wait for something that another process would not hasten
QUIET_SECONDS = 300  # after which one is ended


class ExtraProcesses:
    def __init__(self, pool: str, is_behind: Callable[[], bool]) -> None:
        self._command = [sys.executable, "-P", "-m", "gyrus_retrieve.extra_process", pool]
        self._is_behind, self._most = is_behind, min(usable_cores(), MOST_PROCESSES) - 1
        self._children: list[Child] = []
        self._lock = threading.Lock()
        self._behind_looks = 0
        self._looked_at = self._busy_at = time.monotonic()
        self._cpu = time.process_time()

    def adjust(self) -> None:
        now, cpu = time.monotonic(), time.process_time()
        is_busy = cpu - self._cpu > BUSY_SHARE * (now - self._looked_at)
        self._looked_at, self._cpu = now, cpu
        self._behind_looks = self._behind_looks + 1 if is_busy and self._is_behind() else 0
        if self._behind_looks > 1:
            self._busy_at = now
        with self._lock:
            for child in [child for child in self._children if not child.process or child.process.poll() is not None]:
                log.error("an extra process has died", status=child.stop())
                self._children.remove(child)
            if self._behind_looks >= BEHIND_LOOKS and len(self._children) < self._most:
                self._add()
            elif self._children and now - self._busy_at > QUIET_SECONDS:
                self._children.pop().stop()
                self._busy_at = now

    def metrics(self) -> Iterator[tuple[str, list[Metric]]]:
        with self._lock:
            for number, child in enumerate(self._children, 2):
                with suppress(ChildDied):
                    yield str(number), child.ask(None) if child.process else []

    def stop(self) -> None:
        with self._lock:
            self._most = 0
            while self._children:
                self._children.pop().stop()

    def _add(self) -> None:
        child = Child(self._command, {"GYRUS_METRICS_ADDRESS": ""})
        with suppress(ChildDied):
            child.ask(None)
        self._children.append(child)
        self._behind_looks = 0
        log.info("added a process", processes=len(self._children) + 1)


def follow_parent(descriptor: int) -> None:
    """In an extra process: gives the parent its metrics whenever it asks, and stops once it has let go or died."""

    def answer() -> None:
        with suppress(EOFError, OSError), Connection(descriptor) as parent:
            while True:
                parent.recv()
                parent.send(list(REGISTRY.collect()))
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=answer, daemon=True).start()
