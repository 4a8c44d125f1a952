"""The one bounded cache: least recently used out, safe between threads, and each value made once."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, TypeVar

import cachetools

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Cache(Generic[K, V]):
    """`capacity` is in the unit of `size_of`, which by default counts values. A larger value is not kept."""

    def __init__(self, capacity: int, size_of: Callable[[V], int] | None = None) -> None:
        self._values: cachetools.LRUCache[K, V] = cachetools.LRUCache(capacity, size_of)
        self._being_made: set[K] = set()
        self._changed = threading.Condition()

    @property
    def size(self) -> int:
        return int(self._values.currsize)

    def get(self, key: K) -> V | None:
        with self._changed:
            return self._values.get(key)

    def put(self, key: K, value: V) -> V:
        with self._changed, suppress(ValueError):  # which is how the library refuses a value that is too large
            self._values[key] = value
        return value

    def get_or_make(self, key: K, make: Callable[[], V]) -> V:
        """Callers who miss together wait for the first of them, instead of each doing the work."""
        with self._changed:
            self._changed.wait_for(lambda: key not in self._being_made)
            if key in self._values:
                return self._values[key]
            self._being_made.add(key)
        try:
            return self.put(key, make())
        finally:
            with self._changed:
                self._being_made.remove(key)
                self._changed.notify_all()

    def wait_while_made(self, key: K, seconds: float) -> bool:
        """False if another caller is still making it by then."""
        with self._changed:
            return self._changed.wait_for(lambda: key not in self._being_made, seconds)

    def items(self) -> list[tuple[K, V]]:
        """Does not count as using them."""
        with self._changed:
            return [(key, cachetools.Cache.__getitem__(self._values, key)) for key in self._values]

    def discard(self, is_unwanted: Callable[[K], bool]) -> None:
        with self._changed:
            for key in list(filter(is_unwanted, self._values)):
                del self._values[key]
