"""Keeps reports from occupying all of a worker's threads, and one tenant's reports from taking every seat."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from gyrus_shared.messages.judge import Priority

THREADS = 64  # they only wait: the requests themselves run on one event loop
REPORT_SEATS = 32
REPORT_SEATS_PER_TENANT = 8

_taken: Counter[int] = Counter()
_lock = threading.Lock()


@contextmanager
def seat(tenant_id: int, priority: Priority) -> Iterator[bool]:
    """Whether the call may stay. It never waits for a seat, since waiting would hold a thread too."""
    if priority is Priority.QUESTION:
        yield True
        return
    with _lock:
        seated = _taken.total() < REPORT_SEATS and _taken[tenant_id] < REPORT_SEATS_PER_TENANT
        _taken[tenant_id] += seated
    try:
        yield seated
    finally:
        with _lock:
            _taken[tenant_id] -= seated
