"""A merge is a note that stands in for duplicates. They stay in the archive, whole, so that it can be undone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, text

from gyrus_memory.notes import tiers
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import Editor, find, sources_of
from gyrus_shared.database import among
from gyrus_shared.messages.notes import MAX_TAGS, ArchivedAs, Tier
from gyrus_shared.tables.notes import notes


def merge_of(merge: Note, joining: Sequence[Note], now: datetime) -> Note:
    """As strong as the best of its parts. A teammate who wrote the same counts as one whom it has served."""
    parts = [merge, *joining]
    places = {Tier.WORKING if part.archived_as == ArchivedAs.FADED else part.tier for part in parts}
    tier = next(tier for tier in (Tier.SEMANTIC, Tier.WORKING, Tier.EPISODIC, Tier.ARCHIVE) if tier in places)
    merged = replace(
        merge,
        tags=tuple(dict.fromkeys(tag for part in parts for tag in part.tags))[:MAX_TAGS],
        tier=tier,
        archived_as=ArchivedAs.OVERFLOW if tier == Tier.ARCHIVE else None,
        importance=max(part.importance for part in parts),
        uses=max(part.uses for part in parts),
        used_at=max(part.used_at for part in parts),
        readers=tiers.with_readers(merge, (member for part in parts for member in (part.member_id, *part.readers))),
    )
    return tiers.caught_up(merged, now)


def merge_or_self(db: Connection, note: Note) -> Note:
    """The merge that holds a note, or else the note."""
    is_source = note.archived_as == ArchivedAs.MERGED and note.replaced_by
    return find(db, str(note.replaced_by)) if is_source else note


def dissolve(editor: Editor, merge: Note, *, for_good: bool = False) -> list[Note]:
    """Destroys a merge, whose text may be any source's. Gives the sources, which take over its place."""
    sources = sources_of(editor.db, [merge])
    released = [_released(source, merge, editor, for_good) for source in sources]
    editor.destroy([merge])
    editor.save(zip(sources, released, strict=True))
    queue_for_next_pass(editor, [source.id for source in sources])
    return released


def queue_for_next_pass(editor: Editor, ids: Sequence[str]) -> None:
    """Has the next full pass look at these notes as if they were new."""
    editor.db.execute(notes.update().where(among(notes.c.id, ids)).values(arrival=text("DEFAULT")))


def _released(source: Note, merge: Note, editor: Editor, for_good: bool) -> Note:
    released = replace(
        source,
        tier=merge.tier,
        archived_as=merge.archived_as,
        replaced_by=merge.replaced_by,
        pinned=merge.pinned,
        uses=merge.uses,
        used_at=merge.used_at,
        kept_apart=for_good,
    )
    return tiers.caught_up(released.with_event("unmerged", editor.now, editor.member, merge.id), editor.now)
