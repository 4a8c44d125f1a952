"""Reads the notes that specialists are made from, by audience and oldest first, and records where each went."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from gyrus_memory.notes.note import Audience
from gyrus_memory.specialists.topics import SAMPLE, Background, TopicNote
from gyrus_shared.database import driver
from gyrus_shared.embedders.halfvecs import vector_of
from gyrus_shared.settings import settings
from gyrus_shared.tables.notes import CURRENT_SQL

MAX_NEW = 10_000  # in one pass; the rest wait for the next
BACKGROUND = 1_000

_COLUMNS = """scope, visibility, repo_id, CASE WHEN visibility = 'private' THEN member_id END,
    id, arrival, left(text, 1000), halfvec_send(embedding)"""
# A private note whose member has gone is nobody's.
_USABLE = f"model = %(model)s AND {CURRENT_SQL} AND (visibility <> 'private' OR member_id IS NOT NULL)"
# The lock makes a delete wait for the commit, so that it finds, and blanks, whatever was learnt from its note.
_LOCK = "FOR KEY SHARE SKIP LOCKED"
_NOTE = f"LATERAL (SELECT {_COLUMNS} FROM notes WHERE id = note_id AND {_USABLE} LIMIT 1 {_LOCK}) note"

_UNPLACED = f"""
    SELECT {_COLUMNS}, false FROM notes
    WHERE scope = %(scope)s AND {_USABLE} AND (SELECT true FROM placements WHERE note_id = notes.id) IS NULL
    ORDER BY created_at DESC LIMIT {MAX_NEW} {_LOCK}
"""
_UNPLACED_AMONG = f"""
    SELECT note.*, false FROM (SELECT unnest(%(ids)s::text[]) COLLATE "C" AS note_id) wanted, {_NOTE}
    WHERE (SELECT true FROM placements WHERE placements.note_id = wanted.note_id) IS NULL
"""
_LATEST = f"""
    SELECT {_COLUMNS}, false FROM notes WHERE scope = %(scope)s AND {_USABLE}
    ORDER BY created_at DESC LIMIT {BACKGROUND}
"""
_LOOSE = f"""
    SELECT note.*, released FROM (
        SELECT note_id, released FROM placements WHERE scope = %(scope)s AND specialist_id IS NULL
        ORDER BY arrival DESC LIMIT %(limit)s
    ) loose, {_NOTE}
"""
_SAMPLES = f"""
    SELECT note.*, false, wanted FROM unnest(%(ids)s::text[]) wanted, LATERAL (
        SELECT note_id FROM placements WHERE specialist_id = wanted COLLATE "C" ORDER BY arrival DESC LIMIT {SAMPLE}
    ) placed, {_NOTE}
"""
_PLACE = """
    INSERT INTO placements (scope, note_id, arrival, specialist_id)
    SELECT %s, * FROM unnest(%b::text[], %b::bigint[], %b::text[])
    ON CONFLICT (tenant_id, note_id) DO UPDATE SET specialist_id = excluded.specialist_id
"""


def unplaced(db: Connection, scope: str) -> dict[Audience, list[TopicNote]]:
    return _by_audience(_rows(db, _UNPLACED, scope=scope))


def unplaced_among(db: Connection, note_ids: Sequence[str]) -> dict[Audience, list[TopicNote]]:
    return _by_audience(_rows(db, _UNPLACED_AMONG, ids=list(set(note_ids))))


def loose(db: Connection, scope: str, limit: int) -> dict[Audience, list[TopicNote]]:
    return _by_audience(_rows(db, _LOOSE, scope=scope, limit=limit))


def backgrounds(db: Connection, scope: str) -> dict[Audience, Background]:
    return {audience: Background(notes) for audience, notes in _by_audience(_rows(db, _LATEST, scope=scope)).items()}


def samples(db: Connection, specialist_ids: Sequence[str]) -> dict[tuple[str, Audience], list[TopicNote]]:
    found = defaultdict(list)
    for row in _rows(db, _SAMPLES, ids=list(specialist_ids)) if specialist_ids else ():
        found[row[-1], Audience(*row[:4])].append(_topic_note(row))
    return found


def place(db: Connection, scope: str, placed: Sequence[tuple[TopicNote, str | None]]) -> None:
    ids, arrivals = [note.id for note, _ in placed], [note.arrival for note, _ in placed]
    driver(db).execute(_PLACE, (scope, ids, arrivals, [specialist for _, specialist in placed]))


def _rows(db: Connection, query: str, **values: object) -> list[Any]:
    return driver(db).execute(query.encode(), {"model": settings().local_model, **values}, binary=True).fetchall()


def _by_audience(rows: list[Any]) -> dict[Audience, list[TopicNote]]:
    found = defaultdict(list)
    for row in sorted(rows, key=lambda row: row[5]):
        found[Audience(*row[:4])].append(_topic_note(row))
    return found


def _topic_note(row: Any) -> TopicNote:
    note_id, arrival, text, halfvec, released = row[4:9]
    return TopicNote(note_id, arrival, text, vector_of(halfvec), released)
