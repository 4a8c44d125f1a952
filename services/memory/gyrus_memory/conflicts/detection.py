"""Compares new notes with their nearest neighbours, and records those that conflict."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from sqlalchemy import Connection

from gyrus_memory.conflicts.claims import claims_in
from gyrus_memory.conflicts.comparison import COMPARED_FROM, conflict_between
from gyrus_memory.conflicts.store import add_conflicts
from gyrus_memory.notes.anchoring import anchors_of
from gyrus_memory.notes.note import Audience, Note
from gyrus_memory.notes.store import load_ids
from gyrus_memory.recall.cache import current_index
from gyrus_memory.recall.index import NO_ROW
from gyrus_memory.recall.matching import best_rows
from gyrus_shared.masking import MARKER
from gyrus_shared.messages.note_transfer import ConflictRecord
from gyrus_shared.messages.notes import MAX_CONFLICTS

Neighbours = Mapping[str, Mapping[str, float]]  # by note: the cosine to each of its nearest


def neighbours_of(tenant_id: int, scope: str, new: Sequence[Note]) -> Neighbours:
    """Waits for the scope's index, so the caller must hold no connection.

    Notes that the author may not see take part, since someone else may see both.
    """
    found = {}
    with current_index(tenant_id, scope) as index:
        comparable = cache(lambda audience: index.visible(partial(_may_conflict, audience)))
        for note in new:
            if (row := index.row_of(note.id)) != NO_ROW:
                cosines = index.similarities(index.vectors[row])
                cosines[row] = 0
                nearest = best_rows(cosines, comparable(note.audience) & (cosines >= COMPARED_FROM), MAX_CONFLICTS)
                found[note.id] = {index.ids[other]: float(cosines[other]) for other in nearest}
    return found


def record_conflicts(db: Connection, new: Sequence[Note], neighbours: Neighbours) -> None:
    """`db` acts for the tenant."""
    others = load_ids(db, {other for nearest in neighbours.values() for other in nearest})
    if others:
        add_conflicts(db, list(_conflicts(db, new, others, neighbours)))


def _conflicts(
    db: Connection, new: Sequence[Note], others: Sequence[Note], neighbours: Neighbours
) -> Iterator[tuple[str, ConflictRecord]]:
    by_id, claims = {note.id: note for note in (*others, *new)}, cache(claims_in)
    code = defaultdict(set)
    for row in anchors_of(db, [note.id for note in by_id.values() if note.repo_id]):
        code[row.note_id].add(row.standing["def_key"])
    for note in new:
        for other_id, cosine in neighbours.get(note.id, {}).items():
            other = by_id.get(other_id)
            is_about_other_code = code[note.id] and code[other_id] and code[note.id].isdisjoint(code[other_id])
            if other is None or is_about_other_code or _are_separate_facts(note, other):
                continue
            if kind := conflict_between(claims(other.text), claims(note.text), cosine):
                yield note.id, ConflictRecord(other_id=other_id, kind=kind)


def _may_conflict(one: Audience, other: Audience) -> bool:
    """What holds in one repository need not hold in another, and nobody reads two members' private notes."""
    pairs = (one.repo_id, other.repo_id), (one.member_id, other.member_id)
    return all(mine is None or theirs is None or mine == theirs for mine, theirs in pairs)


def _are_separate_facts(one: Note, other: Note) -> bool:
    """Two keys name two facts, and masked notes may differ in just what was masked."""
    has_other_key = bool(one.key and other.key and one.key != other.key)
    return has_other_key or (MARKER in one.text and MARKER in other.text)
