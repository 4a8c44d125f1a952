"""One interpreter uses one core, so a worker that falls behind starts further processes, and ends them when idle.

The first process receives every call, and hands a waiting one to another process whenever that has room. They share the
mapped index, and the first serves the metrics of all.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil
import structlog
from prometheus_client import Metric

from gyrus_shared.children import Child, ChildDied
from gyrus_shared.cores import usable_cores
from gyrus_shared.queueing.fairness import FairThreads
from gyrus_shared.queueing.worker import ReceivedCall

log = structlog.get_logger()

MOST_PROCESSES = 8
LOOK_SECONDS = 0.25
BEHIND_LOOKS = 6  # in a row, after which a process is added
BUSY_SHARE = 0.2  # of a core. With less, calls wait for something that another process would not hasten
QUIET_SECONDS = 300  # after which one is ended
METRICS_SECONDS = 2


class ExtraProcesses:
    def __init__(self, pool: str, threads: FairThreads) -> None:
        self._pool, self._threads, self._most = pool, threads, min(usable_cores(), MOST_PROCESSES) - 1
        self._extras: list[_Extra] = []
        self._lock = threading.Lock()
        self._behind_looks = 0
        self._looked_at = self._busy_at = time.monotonic()
        self._cpu = time.process_time()

    def adjust(self) -> None:
        with self._lock:
            self._extras = [extra for extra in self._extras if extra.is_alive()]
            now, cpu = time.monotonic(), time.process_time() + sum(extra.cpu_seconds() for extra in self._extras)
            is_busy = cpu - self._cpu > BUSY_SHARE * (now - self._looked_at)
            self._looked_at, self._cpu = now, cpu
            is_starting = not all(extra.metrics for extra in self._extras)
            is_behind = is_busy and self._threads.is_behind and not is_starting
            self._behind_looks = self._behind_looks + 1 if is_behind else 0
            is_crowded = self._threads.is_crowding_others
            if self._behind_looks > 1 or is_crowded:
                self._busy_at = now
            is_needed = self._behind_looks >= BEHIND_LOOKS or (is_crowded and not self._extras)
            if is_needed and len(self._extras) < self._most:
                self._extras.append(_Extra(self._pool, self._threads))
                log.info("added a process", processes=len(self._extras) + 1)
            elif self._extras and now - self._busy_at > QUIET_SECONDS:
                self._extras.pop().stop()
                self._busy_at = now

    def metrics(self) -> Iterator[tuple[str, list[Metric]]]:
        for number, extra in enumerate(self._extras, 2):
            yield str(number), extra.metrics

    def stop(self) -> None:
        with self._lock:
            self._most = 0
            while self._extras:
                self._extras.pop().stop()


class _Extra(threading.Thread):
    """Feeds one process, which acknowledges a call when it starts on it, and answers None with its metrics."""

    def __init__(self, pool: str, threads: FairThreads) -> None:
        super().__init__(daemon=True)
        command = [sys.executable, "-P", "-m", "gyrus_retrieve.extra_process", pool]
        self._child, self._threads = Child(command, {"GYRUS_METRICS_ADDRESS": ""}), threads
        self._is_wanted = True
        self.metrics: list[Metric] = []  # none until it is ready
        self.start()

    def cpu_seconds(self) -> float:
        if process := self._child.process:
            with suppress(psutil.Error):
                return sum(psutil.Process(process.pid).cpu_times()[:2])
        return 0

    def stop(self) -> None:
        """Returns once it has answered the calls that it took."""
        self._is_wanted = False
        self.join()

    def run(self) -> None:
        try:
            self.metrics = self._child.ask(None)
            self._feed()
        except ChildDied as error:
            log.error("an extra process has died", cause=str(error))
        finally:
            self._child.stop()

    def _feed(self) -> None:
        measured_at = time.monotonic()
        while self._is_wanted:
            if call := self._threads.give_away(LOOK_SECONDS):
                assert isinstance(call, ReceivedCall)
                try:
                    self._child.ask((call.handler.call.name, call.envelope))
                except ChildDied:
                    self._threads.submit(call.repo, call)
                    raise
            if time.monotonic() - measured_at > METRICS_SECONDS:
                self.metrics, measured_at = self._child.ask(None), time.monotonic()
