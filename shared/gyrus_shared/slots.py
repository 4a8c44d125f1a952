"""How many calls or jobs of one kind a worker runs at once, in all and for one tenant."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class Slots:
    """No one tenant can take all the slots.

    A job that waits for the network gives its slot up for that time (`aside`), so up to `room` times `total` jobs may
    be under way.
    """

    def __init__(self, total: int, per_tenant: int, *, room: int = 1) -> None:
        self.total, self.per_tenant, self._room = total, per_tenant, room
        self._held: Counter[int] = Counter()  # by tenant
        self._working: Counter[int] = Counter()
        self._changed = threading.Condition()

    def has_room(self) -> bool:
        with self._changed:
            return self._working.total() < self.total and self._held.total() < self.total * self._room

    def full_tenants(self) -> list[int]:
        most_held = self.per_tenant * max(1, self._room // 2)
        with self._changed:
            return [
                tenant_id
                for tenant_id, held in self._held.items()
                if held >= most_held or self._working[tenant_id] >= self.per_tenant
            ]

    @contextmanager
    def if_free(self, tenant_id: int) -> Iterator[bool]:
        """Holds a slot during the block, and yields whether one was free.

        It never waits: that would tie up a thread.
        """
        with self._changed:
            is_free = self.has_room() and tenant_id not in self.full_tenants()
            if is_free:
                self.take(tenant_id)
        try:
            yield is_free
        finally:
            if is_free:
                self.give_back(tenant_id)

    def take(self, tenant_id: int) -> None:
        with self._changed:
            self._held[tenant_id] += 1
            self._working[tenant_id] += 1

    def give_back(self, tenant_id: int) -> None:
        with self._changed:
            self._held -= Counter([tenant_id])
            self._working -= Counter([tenant_id])
            self._changed.notify_all()

    @contextmanager
    def aside(self, tenant_id: int) -> Iterator[None]:
        with self._changed:
            self._working -= Counter([tenant_id])
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._working.total() < self.total and self._working[tenant_id] < self.per_tenant
                )
                self._working[tenant_id] += 1
