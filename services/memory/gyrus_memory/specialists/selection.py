"""Which specialists a query wakes.

In deep sleep a specialist is only a row, and only a trigger reaches it. In light sleep, for a day after it spawns or
wakes, workers keep its centroid, and a query that is near in meaning is enough. It is active while it votes.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from gyrus_memory.metrics import SPECIALIST_EVENTS
from gyrus_memory.recall.query import Query
from gyrus_shared.cache import Cache
from gyrus_shared.database import driver, fetch_binary
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.messages.associations import State
from gyrus_shared.settings import settings

TOP_K = 3
WAKES_AT = 0.5  # the cosine to its centroid, plus PER_TRIGGER for each of up to two triggers
PER_TRIGGER = 0.15
LIGHT_SLEEP = timedelta(days=1)
MAX_NOTES = 500  # the latest of its notes, which it votes on
MAX_LOADED = 2_000

_CANDIDATES = """
    SELECT id, revision, name, triggers FROM specialists
    WHERE scope = %s AND coalesce(repo_id = ANY (%s::integer[]), true) AND centroid IS NOT NULL AND model = %s
        AND (coalesce(woken_at, spawned_at) > %s OR triggers && %s::bigint[])
"""
_CENTROIDS = "SELECT id, revision, centroid FROM specialists WHERE id = ANY (%s) AND centroid IS NOT NULL"
_NOTES = f"SELECT note_id FROM placements WHERE specialist_id = %s ORDER BY arrival DESC LIMIT {MAX_NOTES}"
# A recall waits neither for a consolidation's locks nor for the disk: a lost wake is made up for by the next.
_RECORD = """
    UPDATE specialists SET woken_at = %s, wakes = wakes + 1
    WHERE id = ANY (ARRAY(SELECT id FROM specialists WHERE id = ANY (%s) FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING set_config('synchronous_commit', 'off', true)
"""


class Woken(NamedTuple):
    id: str
    name: str
    confidence: float
    note_ids: list[str]


@dataclass
class _Loaded:
    revision: int
    centroid: Vectors
    note_ids: list[str] | None = None  # from its first wake on


_loaded = Cache[tuple[int, str], _Loaded](MAX_LOADED)
_active: list[str] = []  # once for each recall that a specialist is voting in
_lock = threading.Lock()


def wake(
    db: Connection, tenant_id: int, scope: str, repo_ids: list[int] | None, query: Query, now: datetime
) -> list[Woken]:
    """`db` acts for the caller, so a specialist that is hidden from them takes none of the places."""
    rows = fetch_binary(
        db, _CANDIDATES, (scope, repo_ids, settings().local_model, now - LIGHT_SLEEP, list(query.terms))
    )
    loaded, terms = _load(db, tenant_id, {specialist: revision for specialist, revision, *_ in rows}), set(query.terms)
    scored = [
        (wake_score(len(terms.intersection(triggers)), loaded[specialist].centroid, query.vector), name, specialist)
        for specialist, _, name, triggers in rows
        if specialist in loaded
    ]
    woken = []
    for score, name, specialist in sorted(scored, reverse=True)[:TOP_K]:
        if score >= WAKES_AT:
            note_ids = loaded[specialist].note_ids or [row[0] for row in fetch_binary(db, _NOTES, (specialist,))]
            loaded[specialist].note_ids = note_ids
            woken.append(Woken(specialist, name, min(1.0, score), note_ids))
    return woken


def wake_score(triggers: int, centroid: Vectors, vector: Vectors | None) -> float:
    """For a query with no vector, one trigger is enough."""
    if vector is None:
        return WAKES_AT + PER_TRIGGER * (min(2, triggers) - 1)
    return float(centroid @ vector) + PER_TRIGGER * min(2, triggers)


def record_wakes(db: Connection, woken: list[Woken], now: datetime) -> None:
    if woken:
        driver(db).execute(_RECORD, (now, [specialist.id for specialist in woken]))
        SPECIALIST_EVENTS.labels("woken").inc(len(woken))


@contextmanager
def active(woken: list[Woken]) -> Iterator[None]:
    with _lock:
        _active.extend(specialist.id for specialist in woken)
    try:
        yield
    finally:
        with _lock:
            for specialist in woken:
                _active.remove(specialist.id)


def state_of(specialist: str, last_active_at: datetime, now: datetime) -> State:
    if specialist in _active:
        return "active"
    return "light_sleep" if last_active_at > now - LIGHT_SLEEP else "deep_sleep"


def _load(db: Connection, tenant_id: int, revisions: dict[str, int]) -> dict[str, _Loaded]:
    held = ((specialist, _loaded.get((tenant_id, specialist))) for specialist in revisions)
    found = {specialist: each for specialist, each in held if each and each.revision == revisions[specialist]}
    if missing := list(revisions.keys() - found.keys()):
        for specialist, revision, centroid in fetch_binary(db, _CENTROIDS, (missing,)):
            found[specialist] = _loaded.put((tenant_id, specialist), _Loaded(revision, np.frombuffer(centroid, "<f4")))
    return found
