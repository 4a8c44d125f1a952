"""How much background work a worker takes on, in all and for one tenant."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar


class Owned(Protocol):
    @property
    def tenant_id(self) -> int: ...


Work = TypeVar("Work", bound=Owned)


class Slots:
    """No tenant can fill them. Work that waits for the network steps aside, up to `room` times as many in all."""

    def __init__(self, total: int, per_tenant: int, *, room: int = 1) -> None:
        self._total, self._per_tenant, self._room = total, per_tenant, room
        self._held: Counter[int] = Counter()  # by tenant
        self._working: Counter[int] = Counter()
        self._changed = threading.Condition()
        self._next_in_line = threading.Lock()

    @property
    def threads(self) -> int:
        return self._total * self._room

    @contextmanager
    def take(self, claim: Callable[[list[int]], Work | None]) -> Iterator[Work | None]:
        """`claim` is given the tenants to pass over. It is not called while every slot is taken.

        Nor if another caller is yet to claim, who will find the same work: while Postgres is slow, cues would otherwise
        queue here until they held every thread. So whoever gets work must cue someone to look for more.
        """
        if not self._next_in_line.acquire(blocking=False):
            yield None
            return
        with self._changed:
            self._next_in_line.release()
            work = None
            if self._working.total() < self._total and self._held.total() < self.threads:
                work = claim([tenant for tenant in self._held if self._has_its_share(tenant)])
            one = Counter([work.tenant_id] if work else [])
            self._held += one
            self._working += one
        try:
            yield work
        finally:
            with self._changed:
                self._held -= one
                self._working -= one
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
                    lambda: self._working.total() < self._total and self._working[tenant_id] < self._per_tenant
                )
                self._working[tenant_id] += 1

    def _has_its_share(self, tenant_id: int) -> bool:
        share = self._per_tenant * max(1, self._room // 2)
        return self._working[tenant_id] >= self._per_tenant or self._held[tenant_id] >= share
