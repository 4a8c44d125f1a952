"""Reads the conflicts between notes that nobody has settled. The memory service finds them; retrieve shows them too."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection

from gyrus_shared.database import fetch_binary
from gyrus_shared.messages.notes import NoteConflict
from gyrus_shared.tables.notes import CURRENT_SQL

Disputes = Mapping[str, Sequence[NoteConflict]]  # by note, the newest first

_OPEN = f"""
    SELECT note_id, other_id, other.text, kind, (other.created_at, other.arrival) > (own.created_at, own.arrival)
    FROM note_conflicts,
        LATERAL (SELECT created_at, arrival FROM notes WHERE id = note_id AND {CURRENT_SQL} LIMIT 1) own,
        LATERAL (SELECT created_at, arrival, text FROM notes WHERE id = other_id AND {CURRENT_SQL} LIMIT 1) other
    WHERE note_id = ANY (%s::text[]) AND NOT settled
    ORDER BY other.created_at DESC, other.arrival DESC
"""
IS_DISPUTED_SQL = f"""(
    {CURRENT_SQL} AND notes.id IN (
        SELECT note_id FROM note_conflicts,
            LATERAL (SELECT FROM notes WHERE id = other_id AND {CURRENT_SQL} LIMIT 1) other
        WHERE NOT settled
    )
)"""


def disputes_of(db: Connection, note_ids: Collection[str]) -> Disputes:
    """A conflict lasts while both notes are offered as true."""
    found = defaultdict(list)
    for note_id, other_id, text, kind, is_newer in fetch_binary(db, _OPEN, (list(note_ids),)) if note_ids else ():
        found[note_id].append(NoteConflict(id=other_id, text=text, kind=kind, newer=is_newer))
    return dict(found)


def newer_first(note_ids: Sequence[str], disputes: Disputes) -> list[str]:
    """In the given order, except that a note moves up to just before an older one that it disputes in other words."""
    listed, ordered = set(note_ids), dict[str, None]()
    texts = {other.id: other.text for others in disputes.values() for other in others}

    def place(note_id: str) -> None:
        for other in disputes.get(note_id, ()):
            if other.newer and other.id in listed and other.id not in ordered and other.text != texts.get(note_id):
                place(other.id)
        ordered.setdefault(note_id)

    for note_id in note_ids:
        place(note_id)
    return list(ordered)
