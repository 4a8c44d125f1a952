"""Keeps the worker's indexes in step with Postgres, and within GYRUS_CACHE_MB."""

import functools
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Connection

from gyrus_memory.metrics import INDEX_BYTES, INDEX_LOADED
from gyrus_memory.notes.note import Audience
from gyrus_memory.notes.store import chunks
from gyrus_memory.recall.index import Entry, Index
from gyrus_shared.cache import Cache
from gyrus_shared.database import fetch_binary, transaction
from gyrus_shared.embedders.halfvecs import vector_of
from gyrus_shared.messages.notes import RETIRED
from gyrus_shared.settings import settings

BATCH = 2_000
EMPTY_INDEX_BYTES = 4096
MAX_DEAD_ROWS = 1_000  # beyond this, and the number of live ones, loading afresh is worth its cost


_STATES = "SELECT id, archived_as, tags, key, coalesce(model = %s, false) FROM notes WHERE"
# `|| ''` keeps the planner off the scope's index, which it prefers until the table has been analysed.
_CHANGED = f"{_STATES} version > %s AND version <= %s AND scope || '' = %s"
_ALL = f"{_STATES} scope = %s ORDER BY created_at, arrival"
_ENTRIES = """
    SELECT note.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT id, visibility, repo_id, member_id, author, date_part('epoch', created_at), arrival, text, tags, key,
            CASE WHEN model = %s THEN halfvec_send(embedding) END
        FROM notes WHERE id = wanted COLLATE "C" LIMIT 1
    ) note
"""


@dataclass
class _CachedIndex:
    index: Index = field(default_factory=Index)
    version: int | None = None  # the tenant's, when the index was last brought up to date
    lock: threading.Lock = field(default_factory=threading.Lock)


@functools.cache
def _indexes() -> Cache[tuple[int, str], _CachedIndex]:
    """By tenant and scope. An index that is larger than the cache stays all the same, or each recall would load it."""
    capacity = settings().cache_mb * 2**20
    return Cache(capacity, lambda cached: min(capacity, cached.index.nbytes + EMPTY_INDEX_BYTES))


@contextmanager
def current_index(tenant_id: int, scope: str) -> Iterator[Index]:
    """Holds every note of the scope that was committed before this call, and is the caller's alone until it leaves."""
    cached = _indexes().get_or_make((tenant_id, scope), _CachedIndex)
    with cached.lock:
        with transaction(tenant_id, read_only=True) as db:
            _catch_up(db, cached, scope)
        _indexes().put((tenant_id, scope), cached)  # so that its new size counts
        INDEX_BYTES.set(_indexes().size)
        yield cached.index


def _catch_up(db: Connection, cached: _CachedIndex, scope: str) -> None:
    ((version,),) = fetch_binary(db, "SELECT coalesce(max(version), 0) FROM memory_states", (), prepare=True)
    if version == cached.version:
        return
    index, since, model = cached.index, cached.version, settings().local_model
    is_wasteful = len(index.ids) - len(index) > max(MAX_DEAD_ROWS, len(index))
    if since is None or version < since or is_wasteful:  # a version falls when a backup is restored
        index = cached.index = Index()
        cached.version = None
        states = fetch_binary(db, _ALL, (model, scope))
    else:
        for (note_id,) in fetch_binary(db, "SELECT id FROM tombstones WHERE version > %s", (since,)):
            index.remove(note_id)
        states = fetch_binary(db, _CHANGED, (model, since, version, scope))

    wanted = []
    for note_id, archived_as, tags, key, has_vector in states:
        if archived_as in RETIRED:
            index.remove(note_id)
        elif not index.is_current(note_id, _labels(tags, key), has_vector):
            wanted.append(note_id)
    for ids in chunks(wanted, BATCH):
        for entry in _entries(db, scope, ids, model):
            index.add(entry)
    INDEX_LOADED.inc(len(wanted))
    cached.version = version


def _entries(db: Connection, scope: str, ids: Sequence[str], model: str) -> Iterator[Entry]:
    for row in fetch_binary(db, _ENTRIES, (ids, model)):
        note_id, visibility, repo_id, member_id, author, written, arrival, text, tags, key, halfvec = row
        audience = Audience(scope, visibility, repo_id, member_id if visibility == "private" else None)
        yield Entry(
            note_id, audience, author, written, arrival, text, _labels(tags, key), halfvec and vector_of(halfvec)
        )


def _labels(tags: list[str], key: str | None) -> tuple[str, ...]:
    return (*tags, key) if key else tuple(tags)
