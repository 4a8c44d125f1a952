"""Brings conflicts, the graph and the specialists up to date after a member's change, before the reply."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gyrus_memory.conflicts.detection import neighbours_of, record_conflicts
from gyrus_memory.graph import find_relations
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import Editor, editing, lock_scope
from gyrus_memory.specialists import place_notes
from gyrus_shared.database import transaction
from gyrus_shared.messages.calls import Caller


@contextmanager
def editing_with_follow_up(caller: Caller, *, find_conflicts: bool = True) -> Iterator[Editor]:
    """The change is committed first. If the worker then dies, the call is sent again and the follow-up is repeated."""
    with editing(caller) as editor:
        yield editor
    for scope in sorted(editor.shrunk | {note.scope for note in editor.arrived}):
        arrived = [note for note in editor.arrived if note.scope == scope]
        neighbours = neighbours_of(caller.tenant_id, scope, arrived) if arrived and find_conflicts else {}
        with transaction(caller.tenant_id) as db:
            lock_scope(db, scope)
            record_conflicts(db, arrived, neighbours)
            find_relations(db, _ids(arrived), quick=True)
            place_notes(db, scope, _ids(arrived), editor.now)


def _ids(notes: Sequence[Note]) -> list[str]:
    return [note.id for note in notes]
