"""Bounds the threads that wait for the judge, so that the worker always has the rest for its other calls."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

SEATS = 8
SEATS_PER_TENANT = 6

_taken: Counter[int] = Counter()
_lock = threading.Lock()


@contextmanager
def seat(tenant_id: int) -> Iterator[bool]:
    """Whether one was free. Waiting for a seat would hold a thread too."""
    with _lock:
        seated = _taken.total() < SEATS and _taken[tenant_id] < SEATS_PER_TENANT
        _taken[tenant_id] += seated
    try:
        yield seated
    finally:
        with _lock:
            _taken[tenant_id] -= seated
