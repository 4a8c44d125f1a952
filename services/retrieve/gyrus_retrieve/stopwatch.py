"""Times the stages of one request, for its reply and for Prometheus."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import Histogram

from gyrus_shared.observability import SECONDS_BUCKETS

STAGE_SECONDS = Histogram("gyrus_retrieve_stage_seconds", "Time per stage", ["stage"], buckets=SECONDS_BUCKETS)


class Stopwatch:
    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds = time.perf_counter() - started
        self._seconds[name] = self._seconds.get(name, 0) + seconds
        STAGE_SECONDS.labels(name).observe(seconds)

    def metrics(self) -> dict[str, float]:
        seconds = self._seconds | {"total": time.perf_counter() - self._started}
        return {f"{name}_secs": round(value, 4) for name, value in seconds.items()}
