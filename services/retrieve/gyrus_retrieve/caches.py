"""This worker's caches. Every key starts with the tenant and the repository, so that a removal can find it."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from prometheus_client import Counter

from gyrus_shared.cache import Cache
from gyrus_shared.index.repos import Repo

V = TypeVar("V")
Key = tuple[Any, ...]  # the second part is None for what belongs to no repository, such as a question

LOOKUPS = Counter("gyrus_retrieve_cache_lookups", "Cache look-ups", ["kind", "outcome"])

_caches: list["WorkerCache[Any]"] = []


class WorkerCache(Cache[Key, V]):
    def __init__(self, kind: str, capacity: int, size_of: Callable[[V], int] | None = None) -> None:
        super().__init__(capacity, size_of)
        self._hits, self._misses = LOOKUPS.labels(kind, "hit"), LOOKUPS.labels(kind, "miss")
        _caches.append(self)

    def get_or_make(self, key: Key, make: Callable[[], V]) -> V:
        value = self.get(key)
        (self._misses if value is None else self._hits).inc()
        return super().get_or_make(key, make) if value is None else value


def key_for(repo: Repo, *parts: Hashable) -> Key:
    return repo.tenant_id, repo.id, repo.generation, *parts


def cached_repos() -> dict[int, set[int]]:
    """By tenant, the repositories of which something is cached."""
    found: dict[int, set[int]] = {}
    for tenant_id, repo_id in {key[:2] for cache in _caches for key, _ in cache.items()}:
        if repo_id is not None:
            found.setdefault(tenant_id, set()).add(repo_id)
    return found


def forget(tenant_id: int, repo_ids: set[int]) -> None:
    """The tenant's questions go too, since nothing says which repository they were put to."""
    for cache in _caches:
        cache.discard(lambda key: key[0] == tenant_id and (key[1] is None or key[1] in repo_ids))
