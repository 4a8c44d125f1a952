"""What members do to a note once it is written.

Anyone who may write can pin, confirm, correct, settle, thaw or unmerge a note that they see: none of that loses
anything. To forget, delete or reweigh one takes its author or an admin.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Row

from gyrus_memory.conflicts.store import conflicts_of, mark_settled
from gyrus_memory.follow_up import editing_with_follow_up
from gyrus_memory.handlers.remembering import holder_of_key, id_for, note_of, prepare, store_notes, supersede
from gyrus_memory.notes import tiers
from gyrus_memory.notes.anchoring import anchors_of, as_placed, attach, check_at, invalidate_standings
from gyrus_memory.notes.corrections import restore_superseded
from gyrus_memory.notes.masking import masked_tags
from gyrus_memory.notes.merges import dissolve, merge_or_self, queue_for_next_pass
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import IS_SOURCE, Editor, deleted_among, find, load, load_ids, sources_of
from gyrus_memory.notes.views import memories_of, show
from gyrus_shared.database import among, transaction
from gyrus_shared.disputes import disputes_of
from gyrus_shared.errors import Conflict, Forbidden
from gyrus_shared.index.removed import holders_of
from gyrus_shared.messages import memory
from gyrus_shared.messages.anchors import MAX_VERSIONS
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import OneNote
from gyrus_shared.messages.notes import ArchivedAs, MemoryFacts, Tier
from gyrus_shared.tables.notes import CURRENT, anchors, notes


def edit(caller: Caller, request: memory.EditRequest) -> MemoryFacts:
    def change(editor: Editor, note: Note) -> Note:
        _require_current(note)
        tags = note.tags if request.tags is None else masked_tags(request.tags)
        importance = note.importance if request.importance is None else request.importance
        if (tags, importance) != (note.tags, note.importance):
            _require_authorship(editor, note, "change its importance or tags")
            note = replace(note, tags=tags, importance=importance, used_at=editor.now)
            note = note.with_event("edited", editor.now, editor.member)
        if request.pinned not in (None, note.pinned):
            note = tiers.thawed(note, editor.now, editor.member) if note.tier == Tier.ARCHIVE else note
            note = replace(note, pinned=not note.pinned, used_at=editor.now)
            note = note.with_event("pinned" if note.pinned else "unpinned", editor.now, editor.member)
        return note

    return _update_note(caller, request.id, change)


def thaw(caller: Caller, request: OneNote) -> MemoryFacts:
    def change(editor: Editor, note: Note) -> Note:
        if note.archived_as == ArchivedAs.FORGOTTEN:
            _require_authorship(editor, note, "bring it back once it is forgotten")
        lost_dispute = any(each.other_id == note.replaced_by for each in conflicts_of(editor.db, [note.id])[note.id])
        if note.replaced_by and not lost_dispute and load_ids(editor.db, [note.replaced_by]):
            _require_current(note)
        if note.archived_as == ArchivedAs.FORGOTTEN and note.corrects:
            for corrected in load(editor.db, notes.c.id == note.corrects, CURRENT):  # it has held again meanwhile
                note = supersede(editor, corrected, note)
        if note.retired and note.key and (holder := holder_of_key(editor.db, note)):
            raise Conflict(f"Its key now belongs to note {holder.id}. Forget or correct that one.")
        if note.retired:  # it may have been retired before any pass linked it into the graph
            queue_for_next_pass(editor, [note.id])
        if note.archived_as == ArchivedAs.FORGOTTEN and _was_pinned(note):
            note = replace(note, pinned=True)
        return tiers.thawed(note, editor.now, editor.member) if note.tier == Tier.ARCHIVE else note

    return _update_note(caller, request.id, change)


def forget(caller: Caller, request: OneNote) -> MemoryFacts:
    with editing_with_follow_up(caller) as editor:
        note = find(editor.db, request.id)
        _require_authorship(editor, note, "forget it")
        if note.archived_as == ArchivedAs.MERGED:
            dissolve(editor, merge_or_self(editor.db, note))
            note = find(editor.db, note.id)
        if not note.retired:
            _forget(editor, note)
            editor.mark_active([note.scope])
    return show(caller, note.id)


def settle(caller: Caller, request: memory.SettleRequest) -> MemoryFacts:
    """Keeps a disputed note: in place of the others, or beside them."""
    with editing_with_follow_up(caller) as editor:
        note = merge_or_self(editor.db, find(editor.db, request.id))
        _require_current(note)
        rivals = [each.id for each in disputes_of(editor.db, [note.id]).get(note.id, ())]
        if request.other:
            other = merge_or_self(editor.db, find(editor.db, request.other))
            if all(each.other_id != other.id for each in conflicts_of(editor.db, [note.id])[note.id]):
                raise Conflict(f"Notes {note.id} and {other.id} are not marked as conflicting.")
            rivals = [rival for rival in rivals if rival == other.id]
        if request.keep == "both":
            mark_settled(editor.db, note.id, rivals)
        elif losers := load_ids(editor.db, rivals):
            for loser in losers:
                _retire_loser(editor, loser, note)
            pinned = note.pinned or any(loser.pinned and note.audience.covers(loser.audience) for loser in losers)
            kept = replace(tiers.caught_up(note, editor.now), pinned=pinned, used_at=editor.now)
            kept = tiers.thawed(kept, editor.now, editor.member) if kept.tier == Tier.ARCHIVE else kept
            editor.save([(note, tiers.caught_up(kept, editor.now))])
        editor.mark_active([note.scope])
    return show(caller, note.id)


def confirm(caller: Caller, request: memory.ConfirmRequest) -> MemoryFacts:
    """Vouches for the code as it is at a revision. Earlier versions stay vouched for, so older commits stay right."""
    note, repo, rows = _with_anchors(caller, request.id)
    if note.stale and not repo:
        raise Conflict(f"The repository of note {note.id} was removed, so there is no code to confirm it for.")
    rows = rows if repo else []
    versions = check_at(caller, repo, request.at, rows).versions if repo and rows else []

    def change(editor: Editor, note: Note) -> Note:
        _require_current(note)
        stored = {row.def_key: row.versions for row in anchors_of(editor.db, [note.id])}
        for row, version in zip(rows, versions, strict=True):
            first, *later = stored.get(row.def_key, row.versions)
            if (vouched := version.model_dump()) not in (first, *later):
                this = (anchors.c.note_id == note.id) & (anchors.c.def_key == row.def_key)
                kept = [first, *later[2 - MAX_VERSIONS :], vouched]
                editor.db.execute(anchors.update().where(this).values(versions=kept))
                invalidate_standings(editor.db, row.repo_id)
        note = tiers.thawed(note, editor.now, editor.member) if note.tier == Tier.ARCHIVE else note
        detail = versions[0].commit if versions else None
        return replace(note, used_at=editor.now).with_event("confirmed", editor.now, editor.member, detail)

    return _update_note(caller, note.id, change, request.at)


def correct(caller: Caller, request: memory.CorrectRequest) -> MemoryFacts:
    old, repo, rows = _with_anchors(caller, request.id)
    about = request.about or _surviving_keys(caller, repo, request.at, [row for row in rows if row.explicit])
    given = memory.NewNote(
        **{name: getattr(old, name) for name in ("scope", "key", "importance", "tags")},
        **{name: getattr(request, name) for name in ("text", "source")},
        **{"repo": repo, "about": about, "at": request.at} if repo else {},
    )
    if request.about and not repo:
        raise Conflict(f"Note {old.id} belongs to no indexed repository, so its correction cannot be about code.")
    [draft], warnings = prepare(caller, [given], request.call)
    # A correction such as "It now retries three times" names no symbol, and keeps the old anchors.
    if not draft.anchors and (about := _surviving_keys(caller, repo, request.at, rows)):
        [draft], warnings = prepare(caller, [given.model_copy(update={"about": about})], request.call)
    # With its repository removed there is no code to look at, so it keeps the anchors that held.
    inherited = [] if repo else [row for row in rows if not as_placed(row).standing.stale]
    with editing_with_follow_up(caller) as editor:
        old = merge_or_self(editor.db, find(editor.db, old.id))
        successors = load_ids(editor.db, [old.replaced_by] if old.replaced_by else [])
        # The same correction may be sent again after a lost reply.
        if sent := [each for each in successors if (each.text, each.member_id) == (draft.text, caller.member_id)]:
            draft.id = sent[0].id
            editor.arrived += [each for each in sent if not each.retired]
        elif old.replaced_by != id_for(request.call, 0):
            _require_current(old)
            new = replace(note_of(editor, draft), visibility=old.visibility, repo_id=old.repo_id)
            if old.repo_id and not repo:
                new = replace(new, anchored=bool(inherited))
            store_notes(editor, [(draft, supersede(editor, old, new))])
            for row in inherited:
                attach(editor.db, row.repo_id, {new.id: [as_placed(row)]}, None)
    return show(caller, draft.id, warnings, request.at)


def unmerge(caller: Caller, request: OneNote) -> memory.Unmerged:
    with editing_with_follow_up(caller) as editor:
        merge = merge_or_self(editor.db, find(editor.db, request.id))
        if not merge.is_merge:
            raise Conflict(f"Note {merge.id} is no merge, and is part of none.")
        released = dissolve(editor, merge, for_good=True)
        editor.mark_active([merge.scope])
        return memory.Unmerged(memories=memories_of(editor.db, released, editor.now))


def delete(caller: Caller, request: OneNote) -> memory.Deleted:
    with editing_with_follow_up(caller) as editor:
        if deleted_among(editor.db, [request.id]):
            return memory.Deleted(ids=[request.id])
        note = find(editor.db, request.id)
        _require_authorship(editor, note, "delete it")
        to_destroy, merge = [note, *sources_of(editor.db, [note])], merge_or_self(editor.db, note)
        if merge is not note:
            dissolve(editor, merge)
        restored = restore_superseded(editor, note)
        ids = [each.id for each in to_destroy]
        earlier = load(editor.db, among(notes.c.replaced_by, ids), ~IS_SOURCE)
        successor = note.replaced_by if note.archived_as == ArchivedAs.SUPERSEDED else None
        editor.save((each, replace(each, replaced_by=successor)) for each in earlier)
        editor.destroy(to_destroy)
        editor.mark_active([note.scope])
    destroyed = list(dict.fromkeys([*ids, merge.id]))
    return memory.Deleted(ids=destroyed, earlier=[each.id for each in earlier], restored=restored)


def _update_note(
    caller: Caller, short_id: str, change: Callable[[Editor, Note], Note], at: str | None = None
) -> MemoryFacts:
    """What is done to a merged note is done to its merge."""
    with editing_with_follow_up(caller) as editor:
        note = merge_or_self(editor.db, find(editor.db, short_id))
        editor.save([(note, tiers.caught_up(change(editor, tiers.caught_up(note, editor.now)), editor.now))])
        editor.mark_active([note.scope])
    return show(caller, note.id, at=at)


def _forget(editor: Editor, note: Note) -> None:
    restore_superseded(editor, note)
    forgotten = tiers.archived(tiers.caught_up(note, editor.now), ArchivedAs.FORGOTTEN, editor.now, editor.member)
    editor.save([(note, forgotten)])


def _was_pinned(note: Note) -> bool:
    forgettings = [event for event in note.history if event["what"] == ArchivedAs.FORGOTTEN]
    return bool(forgettings) and forgettings[-1]["detail"] == tiers.WAS_PINNED


def _retire_loser(editor: Editor, loser: Note, winner: Note) -> None:
    """Some of the loser's readers may not see the winner. To them this is forgetting, which takes the author."""
    if winner.audience.covers(loser.audience):
        current = tiers.caught_up(loser, editor.now)
        editor.save([(loser, tiers.archived(current, ArchivedAs.SUPERSEDED, editor.now, editor.member, winner.id))])
    else:
        _require_authorship(editor, loser, "replace it with a note that fewer people see")
        _forget(editor, loser)


def _with_anchors(caller: Caller, short_id: str) -> tuple[Note, str | None, Sequence[Row[Any]]]:
    """A note or its merge, with the name of its repository unless that has been removed."""
    with transaction(caller, read_only=True) as db:
        note = merge_or_self(db, find(db, short_id))
        holder = holders_of(db, [note.repo_id]).get(note.repo_id)
        if note.repo_id and not holder:
            raise Forbidden(f"Note {note.id} is about a repository that this key is not granted.")
        return note, holder.name if holder and not holder.is_removed else None, anchors_of(db, [note.id])


def _surviving_keys(caller: Caller, repo: str | None, at: str | None, rows: Sequence[Row[Any]]) -> list[str]:
    """The def_keys that these anchors lead to at a revision."""
    versions = check_at(caller, repo, at, rows).versions if repo and rows else []
    return [version.def_key for version in versions if version.fingerprint]


def _require_current(note: Note) -> None:
    if note.archived_as == ArchivedAs.SUPERSEDED and note.replaced_by:
        raise Conflict(f"Note {note.id} was superseded by {note.replaced_by}. Use that one.")
    if note.retired:
        raise Conflict(f"Note {note.id} was {note.archived_as}. Thaw it first.")


def _require_authorship(editor: Editor, note: Note, action: str) -> None:
    parts = sources_of(editor.db, [note]) or [note]
    others = sorted({part.author for part in parts if part.member_id != editor.caller.member_id})
    if others and editor.caller.role != "admin":
        way_out = "Name a source of your own, or correct it." if note.is_merge else "Anyone may correct it."
        raise Forbidden(
            f"Note {note.id} is by {' and '.join(others)}: only its author or an admin may {action}. {way_out}"
        )
