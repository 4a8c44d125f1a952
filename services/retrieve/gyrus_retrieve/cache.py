"""The worker's one cache, bounded in bytes. Every key starts with the tenant."""

import functools
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from prometheus_client import Counter, Gauge

from gyrus_shared.index.repos import Repo
from gyrus_shared.settings import settings

T = TypeVar("T")
Key = tuple[Hashable, ...]

_ENTRY_BYTES = 400  # what Python spends on a key and its place in the order

LOOKUPS = Counter("gyrus_retrieve_cache_lookups", "Cache look-ups", ["kind", "outcome"])
BYTES = Gauge("gyrus_retrieve_cache_bytes", "Estimated size of the cache")


def key_for(repo: Repo, kind: str, *parts: Hashable) -> Key:
    return repo.tenant_id, kind, repo.id, repo.generation, *parts


def _repo_of(key: Key) -> int | None:
    return key[2] if len(key) > 2 and isinstance(key[2], int) else None


class _Turn:
    """A lock that can be weakly referenced."""

    def __init__(self) -> None:
        self.lock = threading.Lock()


class Cache:
    """Drops what was used least recently."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.size = capacity, 0
        self._entries: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._repos: defaultdict[Any, set[int]] = defaultdict(set)  # by tenant
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[Key, _Turn] = WeakValueDictionary()

    def get(self, key: Key) -> Any:
        with self._lock:
            if entry := self._entries.get(key):
                self._entries.move_to_end(key)
        return entry[0] if entry else None

    def put(self, key: Key, value: object, size: int) -> None:
        """A value larger than the whole cache is not kept, and costs the others nothing."""
        if (size := size + _ENTRY_BYTES) > self.capacity:
            return
        with self._lock:
            self.size += size - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, size
            if (repo_id := _repo_of(key)) is not None:
                self._repos[key[0]].add(repo_id)
            while self.size > self.capacity:
                self.size -= self._entries.popitem(last=False)[1][1]
            BYTES.set(self.size)

    def get_or_make(self, key: Key, make: Callable[[], T], size_of: Callable[[T], int]) -> T:
        """Callers who miss together wait for the first of them, instead of each doing the work."""
        with self._turn(key):
            value: T | None = self.get(key)
            LOOKUPS.labels(key[1], "miss" if value is None else "hit").inc()
            if value is None:
                value = make()
                self.put(key, value, size_of(value))
            return value

    def repos(self) -> dict[int, set[int]]:
        """By tenant, those of which it may hold something."""
        with self._lock:
            return {tenant_id: set(repo_ids) for tenant_id, repo_ids in self._repos.items() if repo_ids}

    def forget(self, tenant_id: int, repo_ids: set[int]) -> None:
        """The tenant's questions go too, since nothing says which repository they were put to."""
        unwanted = {*repo_ids, None}
        with self._lock:
            for key in [key for key in self._entries if key[0] == tenant_id and _repo_of(key) in unwanted]:
                self.size -= self._entries.pop(key)[1]
            self._repos[tenant_id] -= repo_ids
            BYTES.set(self.size)

    @contextmanager
    def _turn(self, key: Key) -> Iterator[None]:
        with self._lock:
            turn = self._turns.setdefault(key, _Turn())
        with turn.lock:
            yield


@functools.cache
def cache() -> Cache:
    return Cache(settings().cache_mb * 2**20)
