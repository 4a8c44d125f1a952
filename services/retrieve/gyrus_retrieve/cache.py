"""The worker's caches, bounded in bytes. Every key starts with the tenant."""

import functools
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from prometheus_client import Counter, Gauge

from gyrus_shared.index.repos import Repo
from gyrus_shared.settings import settings

T = TypeVar("T")
Key = tuple[Hashable, ...]

SCRAPS_SHARE = 1 / 16
_ENTRY_BYTES = 400  # what Python spends on a key and its place in the order
_PART_BYTES = 100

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


class _Entry(NamedTuple):
    value: Any
    size: int
    parts: Sequence[Key]


class Cache:
    """Drops what was used least recently.

    A value that keeps others alive, as a commit does its files, names them as its parts. Using it uses them, so they
    outlast it, and what many commits share is counted once. A part's own parts must be named too, after it.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity, self.size = capacity, 0
        self._entries: OrderedDict[Key, _Entry] = OrderedDict()
        self._repos: defaultdict[Any, set[int]] = defaultdict(set)  # by tenant
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[Key, _Turn] = WeakValueDictionary()

    def get(self, key: Key) -> Any:
        return self.get_all([key])[0]

    def get_all(self, keys: Iterable[Key]) -> list[Any]:
        with self._lock:
            return [self._use(key) if key in self._entries else None for key in keys]

    def put(self, key: Key, value: T, size: int, parts: Sequence[Key] = ()) -> T:
        """Gives the value to use, which is another thread's if that came first.

        One that is larger than the whole cache, or whose parts did not fit, is not kept and costs the others nothing.
        """
        size += _ENTRY_BYTES + _PART_BYTES * len(parts)
        with self._lock:
            if key not in self._entries:
                if size > self.capacity or not all(map(self._entries.__contains__, parts)):
                    return value
                self._entries[key] = _Entry(value, size, parts)
                self.size += size
                if (repo_id := _repo_of(key)) is not None:
                    self._repos[key[0]].add(repo_id)
            kept: T = self._use(key)
            while self.size > self.capacity:
                self.size -= self._entries.popitem(last=False)[1].size
        return kept

    def get_or_make(
        self,
        key: Key,
        make: Callable[[], T],
        size_of: Callable[[T], int],
        parts_of: Callable[[T], Sequence[Key]] = lambda _: (),
    ) -> T:
        """Callers who miss together wait for the first of them, instead of each doing the work."""
        with self.turn(key):
            value: T | None = self.get(key)
            LOOKUPS.labels(key[1], "miss" if value is None else "hit").inc()
            if value is None:
                value = make()
                return self.put(key, value, size_of(value), parts_of(value))
            return value

    @contextmanager
    def turn(self, key: Key) -> Iterator[None]:
        """One thread at a time for each key."""
        with self._lock:
            turn = self._turns.setdefault(key, _Turn())
        with turn.lock:
            yield

    def repos(self) -> dict[int, set[int]]:
        """By tenant, those of which it may hold something."""
        with self._lock:
            return {tenant_id: set(repo_ids) for tenant_id, repo_ids in self._repos.items() if repo_ids}

    def forget(self, tenant_id: int, repo_ids: set[int]) -> None:
        """The tenant's questions go too, since nothing says which repository they were put to."""
        unwanted = {*repo_ids, None}
        with self._lock:
            for key in [key for key in self._entries if key[0] == tenant_id and _repo_of(key) in unwanted]:
                self.size -= self._entries.pop(key).size
            self._repos[tenant_id] -= repo_ids

    def _use(self, key: Key) -> Any:
        entry, move_to_end = self._entries[key], self._entries.move_to_end
        move_to_end(key)
        for part in entry.parts:
            move_to_end(part)
        return entry.value


@functools.cache
def cache() -> Cache:
    """For commits, their files and whole histories."""
    return Cache(settings().cache_mb * 2**20 - scraps().capacity)


@functools.cache
def scraps() -> Cache:
    """For what single questions leave behind, which would otherwise grow with their number and push commits out."""
    return Cache(int(SCRAPS_SHARE * settings().cache_mb * 2**20))


BYTES.set_function(lambda: cache().size + scraps().size)
