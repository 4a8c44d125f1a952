"""Background work is leased in Postgres for a short while and renewed, so that a dead worker's is soon free again."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from gyrus_shared.errors import Unavailable

LEASE = timedelta(seconds=12)


class LeaseLost(Exception):
    """Another worker may have the work by now, or it was cancelled or deleted."""


@contextmanager
def renewing(renew: Callable[[], None]) -> Iterator[None]:
    """A renewal that fails stops nothing: the work finds out with its own next transaction."""
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(LEASE.total_seconds() / 4):
            with suppress(Unavailable, LeaseLost):
                renew()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        over.set()
