"""Anyone who writes may supersede a note, so taking the correction back must not leave another's note hidden."""

from collections.abc import Sequence
from dataclasses import replace

from gyrus_memory.notes import tiers
from gyrus_memory.notes.merges import queue_for_next_pass
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import Editor, load, sources_of
from gyrus_shared.database import among
from gyrus_shared.messages.notes import ArchivedAs
from gyrus_shared.tables.notes import notes


def restore_superseded(editor: Editor, withdrawn: Note) -> list[str]:
    """Call before a note is forgotten or deleted. Gives the ids of the notes that hold again.

    They are the latest that it superseded, directly or through its author's other corrections, and that someone else
    wrote. Its author's own earlier wordings stay in the archive.
    """
    if withdrawn.retired:
        return []
    restored: list[Note] = []
    seen, successors = {withdrawn.id}, [withdrawn.id]
    while successors:
        earlier = [note for note in _superseded_by(editor, successors) if note.id not in seen]
        seen.update(note.id for note in earlier)  # an import can hold a circle of corrections
        others = [note for note in earlier if _is_by_another(editor, note, withdrawn.author)]
        restored += others
        successors = [note.id for note in earlier if note not in others]
    editor.save((note, _holding_again(editor, note, withdrawn)) for note in restored)
    ids = [note.id for note in restored]
    queue_for_next_pass(editor, ids)
    return ids


def _superseded_by(editor: Editor, ids: Sequence[str]) -> list[Note]:
    return load(editor.db, among(notes.c.replaced_by, ids), notes.c.archived_as == ArchivedAs.SUPERSEDED)


def _is_by_another(editor: Editor, note: Note, author: str) -> bool:
    return any(part.author != author for part in sources_of(editor.db, [note]) or [note])


def _holding_again(editor: Editor, note: Note, withdrawn: Note) -> Note:
    """A pin passes to a correction, so it passes back."""
    thawed = tiers.thawed(note, editor.now, editor.member)
    return tiers.caught_up(replace(thawed, pinned=withdrawn.pinned), editor.now)
