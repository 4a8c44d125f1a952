"""Writes the conflicts between notes. `gyrus_shared.disputes` reads the open ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection

from gyrus_shared.database import among, driver
from gyrus_shared.messages.note_transfer import ConflictRecord
from gyrus_shared.messages.notes import MAX_BATCH
from gyrus_shared.tables.notes import note_conflicts

# The locks make a note that is being deleted drop out, instead of failing a foreign key.
_INSERT = """
    INSERT INTO note_conflicts (note_id, other_id, kind, settled)
    SELECT pair.*
    FROM unnest(%s::text[], %s::text[], %s::text[], %s::boolean[]) pair (note_id, other_id, kind, settled),
        LATERAL (SELECT FROM notes WHERE id = note_id COLLATE "C" LIMIT 1 FOR KEY SHARE) own,
        LATERAL (SELECT FROM notes WHERE id = other_id COLLATE "C" LIMIT 1 FOR KEY SHARE) other
    WHERE note_id <> other_id ORDER BY note_id, other_id
    ON CONFLICT DO NOTHING
"""


def add_conflicts(db: Connection, conflicts: Iterable[tuple[str, ConflictRecord]]) -> None:
    """Takes each pair from one side. A pair that is known, or that lacks one of its notes, is left out."""
    rows = [
        (*ids, conflict.kind, conflict.settled)
        for note_id, conflict in conflicts
        for ids in ((note_id, conflict.other_id), (conflict.other_id, note_id))
    ]
    if rows:
        driver(db).execute(_INSERT, [list(column) for column in zip(*rows, strict=True)])


def conflicts_of(db: Connection, note_ids: Collection[str]) -> defaultdict[str, list[ConflictRecord]]:
    """By note, whether or not they are settled."""
    query = note_conflicts.select().where(among(note_conflicts.c.note_id, note_ids))
    found = defaultdict[str, list[ConflictRecord]](list)
    for row in db.execute(query.order_by(note_conflicts.c.other_id)):
        if len(found[row.note_id]) < MAX_BATCH:
            found[row.note_id].append(ConflictRecord.model_validate(row, from_attributes=True))
    return found


def mark_settled(db: Connection, note_id: str, other_ids: Collection[str]) -> None:
    own, other = note_conflicts.c.note_id, note_conflicts.c.other_id
    pairs = ((own == note_id) & among(other, other_ids)) | ((other == note_id) & among(own, other_ids))
    db.execute(note_conflicts.update().where(pairs).values(settled=True))
