"""Writes notes' entities and relations into the graph. Each row belongs to one note, and is seen and goes with it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from gyrus_memory.graph import tables
from gyrus_memory.graph.entities import Known, Mention, mentions_in
from gyrus_memory.graph.known import anchored_symbols, known_names, symbols_named
from gyrus_memory.graph.ner import recognise
from gyrus_memory.graph.statements import Statement, statements_in
from gyrus_memory.metrics import GRAPH_ROWS
from gyrus_shared.database import among, driver
from gyrus_shared.tables.notes import notes

MAX_CHARS = 5_000  # of a note; the rest is usually a pasted log
MAX_ROWS = 40  # of each kind, for one note


# The lock makes a note that is being deleted drop out, instead of failing the foreign key.
_INSERT = """
    INSERT INTO {table} (note_id, {columns}, scope, written_at)
    SELECT found.*, note.* FROM unnest({arrays}) found (note_id),
        LATERAL (SELECT scope, created_at FROM notes WHERE id = note_id COLLATE "C" LIMIT 1 FOR KEY SHARE) note
    ON CONFLICT DO NOTHING
"""


def find_relations(db: Connection, ids: Collection[str], *, quick: bool = False) -> int:
    """Replaces the notes' rows, and gives the number of their relations.

    A `quick` run knows only the symbols that the notes are anchored to, since listing a repository's can take seconds.
    """
    if not ids:
        return 0
    for table in (tables.mentions, tables.relations):
        db.execute(table.delete().where(among(table.c.note_id, ids)))
    by_repo: defaultdict[int | None, list[Row[Any]]] = defaultdict(list)
    for note in db.execute(select(*notes.c["id", "text", "visibility", "repo_id"]).where(among(notes.c.id, ids))):
        # A note that the whole tenant sees must not tell what a repository holds.
        by_repo[None if note.visibility == "tenant" else note.repo_id].append(note)

    mentions: list[tuple[str, ...]] = []
    relations: list[tuple[str, ...]] = []
    for repo_id, group in by_repo.items():
        texts = [note.text[:MAX_CHARS] for note in group]
        known: Known = {}
        if repo_id:
            symbols = anchored_symbols(db, [note.id for note in group]) if quick else symbols_named(db, repo_id, texts)
            known = known_names(db, repo_id, symbols)
        for note, text, recognised in zip(group, texts, recognise(texts), strict=True):
            named, stated = read_note(text, known, recognised)
            mentions += [(note.id, entity, mention.name, mention.kind) for entity, mention in named.items()]
            relations += [(note.id, a.entity, relation, b.entity, a.name, b.name) for a, relation, b in stated]
    _insert(db, "mentions", "entity, name, kind", mentions)
    return _insert(db, "relations", "subject, relation, object, subject_name, object_name", relations)


def read_note(
    text: str, known: Known, recognised: Sequence[Mention] = ()
) -> tuple[dict[str, Mention], list[Statement]]:
    """Its entities by id, and its statements."""
    mentions = mentions_in(text, known, recognised)
    statements = list(statements_in(text, mentions))[:MAX_ROWS]
    named: dict[str, Mention] = {}
    for mention in (*mentions[:MAX_ROWS], *(end for each in statements for end in (each.subject, each.object))):
        named.setdefault(mention.entity, mention)
    return named, statements


def _insert(db: Connection, table: str, columns: str, rows: Sequence[tuple[str, ...]]) -> int:
    if not rows:
        return 0
    query = _INSERT.format(table=table, columns=columns, arrays=", ".join(["%b::text[]"] * len(rows[0])))
    added = driver(db).execute(query.encode(), [list(column) for column in zip(*rows, strict=True)]).rowcount
    GRAPH_ROWS.labels(table).inc(added)
    return added
