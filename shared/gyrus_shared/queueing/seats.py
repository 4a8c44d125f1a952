"""Bounds how many of a worker's threads one kind of call may hold, in all and for one tenant."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class Seats:
    def __init__(self, total: int, per_tenant: int) -> None:
        self.total, self.per_tenant = total, per_tenant
        self._taken: Counter[int] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def take(self, tenant_id: int) -> Iterator[bool]:
        """Whether one was free. Waiting for a seat would hold a thread too."""
        with self._lock:
            seated = self._taken.total() < self.total and self._taken[tenant_id] < self.per_tenant
            self._taken[tenant_id] += seated
        try:
            yield seated
        finally:
            with self._lock:
                self._taken[tenant_id] -= seated
