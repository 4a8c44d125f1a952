"""Export and import. A record holds all that is kept of a note, but for what can be worked out again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from sqlalchemy import Connection, select

from gyrus_memory.conflicts.store import add_conflicts, conflicts_of
from gyrus_memory.follow_up import editing_with_follow_up
from gyrus_memory.handlers.remembering import holder_of_key
from gyrus_memory.notes import tiers
from gyrus_memory.notes.anchoring import anchors_of, as_placed, attach
from gyrus_memory.notes.embedding import embedded
from gyrus_memory.notes.masking import masked, masked_label, masked_tags, refuse_secret_names
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.origins import origins_of, repo_for_import
from gyrus_memory.notes.store import IS_SOURCE, Editor, deleted_among, load_ids, sources_of
from gyrus_memory.notes.views import history_of
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import BadInput
from gyrus_shared.index.masked_names import with_masked_name
from gyrus_shared.index.removed import holders_of, note_repo_ids
from gyrus_shared.messages.anchors import Anchor, Placed, Standing, Version
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.note_transfer import Exported, ExportRequest, Imported, PlainRecord, Record, Records
from gyrus_shared.messages.notes import ArchivedAs, Tier
from gyrus_shared.tables.notes import notes
from gyrus_shared.tables.tenancy import members

_COPIED = [name for name in PlainRecord.model_fields if name in Note.__dataclass_fields__ and name != "readers"]


def export(caller: Caller, request: ExportRequest) -> Exported:
    where = [notes.c[name] == value for name in ("scope", "tier") if (value := getattr(request, name)) is not None]
    with transaction(caller, read_only=True) as db:
        if request.repo:
            where.append(among(notes.c.repo_id, note_repo_ids(db, request.repo)))
        page = select(notes.c.id).where(*where, ~IS_SOURCE, notes.c.id > (request.after or "")).order_by(notes.c.id)
        found = load_ids(db, db.scalars(page.limit(request.limit)).all())
        sources = sources_of(db, found)
        plain, origins = _records_of(db, caller, [*found, *sources]), origins_of(db, found)
        conflicts = conflicts_of(db, [note.id for note in found])
    records = [
        Record(
            **vars(plain[note.id]),
            sources=[plain[each.id] for each in sources if each.replaced_by == note.id],
            conflicts=conflicts[note.id],
            removed=origins.get(note.repo_id),
        )
        for note in found
    ]
    return Exported(memories=records, next=found[-1].id if len(found) == request.limit else None)


def restore(caller: Caller, request: Records) -> Imported:
    everything = [each for record in request.memories for each in (record, *record.sources)]
    ids = [record.id for record in everything]
    with transaction(caller, read_only=True) as db:
        here = {note.id for note in load_ids(db, ids)}
    embeddings = embedded({record.id: masked(record.text) for record in everything if record.id not in here})
    with editing_with_follow_up(caller, find_conflicts=False) as editor:
        deleted = deleted_among(editor.db, ids)
        taken = deleted | {note.id for note in load_ids(editor.db, ids)}
        member_ids = dict(editor.db.execute(select(members.c.name, members.c.id)).all())
        new: list[Note] = []
        repo_id_for = cache(lambda name, origin: repo_for_import(editor, name, origin))
        for record in request.memories:
            if taken.issuperset(each.id for each in (record, *record.sources)):
                continue  # so its repository need not be here any more
            repo_id = repo_id_for(record.repo, record.removed) if record.repo else None
            family = _notes_of_record(editor, record, repo_id, member_ids, taken)
            taken |= {note.id for note in family}
            new += family
        added = editor.add(new, embeddings)
        new = [note for note in new if note.id in added]
        _restore_anchors(editor.db, new, {record.id: record.anchors for record in everything})
        restored = (record for record in request.memories if record.id in added)
        add_conflicts(editor.db, ((record.id, each) for record in restored for each in record.conflicts))
        for note in (note for note in new if note.key):
            _settle_key(editor, note.id)
        editor.mark_active(note.scope for note in new)
    authors = {record.id: record.author for record in everything}
    adopted = sum(note.author != authors[note.id] for note in new)
    warning = (
        f"Notes by others that are now yours: {adopted}. Only an admin's import keeps the authors of shared notes."
    )
    present = len(set(ids) - added - deleted)
    return Imported(imported=len(added), present=present, deleted=len(deleted), warnings=[warning] if adopted else [])


def _records_of(db: Connection, caller: Caller, found: Sequence[Note]) -> dict[str, PlainRecord]:
    holders = holders_of(db, (note.repo_id for note in found))
    names = dict(db.execute(select(members.c.id, members.c.name)).all())
    anchors = defaultdict(list)
    own = {note.id for note in found if note.member_id == caller.member_id}
    for row in anchors_of(db, [note.id for note in found]):
        if versions := _exported_versions(as_placed(row), is_own=row.note_id in own):
            anchors[row.note_id].append(Anchor(explicit=row.explicit, versions=versions))
    return {
        note.id: PlainRecord(
            **{name: getattr(note, name) for name in _COPIED} | {"history": history_of(note, holders)},
            repo=holders[note.repo_id].name if note.repo_id in holders else None,
            readers=[names[reader] for reader in note.readers if reader in names],
            anchors=anchors[note.id],
        )
        for note in found
    }


def _exported_versions(anchor: Placed, *, is_own: bool) -> list[Version]:
    """The names of code that no commit has yet are only for the member who wrote the note about it."""
    committed_key = anchor.standing.def_key if anchor.standing.file else None
    return [
        version
        for number, version in enumerate(anchor.versions)
        if not version.uncommitted or version.def_key == committed_key or (is_own and number == 0)
    ]


def _notes_of_record(
    editor: Editor, record: Record, repo_id: int | None, member_ids: Mapping[str, int], taken: set[str]
) -> list[Note]:
    """The notes of one record that are to be added."""
    if record.visibility == "repository" and repo_id is None:
        raise BadInput(f"Note {record.id} is for a repository's members, but names no `repo`.")
    if len({record.id, *(source.id for source in record.sources)}) <= len(record.sources):
        raise BadInput(f"Note {record.id} and each of its `sources` must have an id of its own.")
    refuse_secret_names(scope=record.scope, key=record.key)
    head = _note_of(editor, record, record, repo_id, member_ids)
    if head.archived_as == ArchivedAs.MERGED:
        raise BadInput(f"Note {record.id} was merged, so it belongs in the `sources` of {record.replaced_by}.")
    sources = [_note_of(editor, source, record, repo_id, member_ids) for source in record.sources]
    if taken.isdisjoint(note.id for note in (head, *sources)):
        held = (_placed_as(source, Tier.ARCHIVE, ArchivedAs.MERGED, head.id) for source in sources)
        return [*held, replace(head, is_merge=bool(sources))]
    # The merge may quote a source that was deleted, so the others come back by themselves.
    return [_placed_as(each, head.tier, head.archived_as, head.replaced_by) for each in sources if each.id not in taken]


def _placed_as(note: Note, tier: Tier, reason: ArchivedAs | None, successor: str | None) -> Note:
    return replace(note, tier=tier, archived_as=reason, replaced_by=successor, pinned=False)


def _note_of(
    editor: Editor, record: PlainRecord, family: PlainRecord, repo_id: int | None, member_ids: Mapping[str, int]
) -> Note:
    keeps_author = editor.caller.role == "admin" and family.visibility != "private"
    author = masked_label(record.author) if keeps_author else editor.member
    is_archived = record.tier == Tier.ARCHIVE or record.archived_as is not None
    note = Note(
        id=record.id,
        text=masked(record.text),
        scope=family.scope,
        visibility=family.visibility,
        repo_id=repo_id,
        member_id=member_ids.get(author),
        author=author,
        source=masked_label(record.source),
        key=family.key,
        tags=masked_tags(record.tags),
        created_at=min(record.created_at, editor.now),
        tier=Tier.ARCHIVE if is_archived else record.tier,
        importance=record.importance,
        pinned=record.pinned and not is_archived,
        uses=record.uses,
        used_at=min(record.used_at or record.created_at, editor.now),
        archived_as=(record.archived_as or ArchivedAs.FADED) if is_archived else None,
        replaced_by=record.replaced_by if record.archived_as == ArchivedAs.SUPERSEDED else None,
        corrects=record.corrects,
        kept_apart=record.kept_apart,
    )
    for event in record.history:
        by, detail = (label and masked_label(label) for label in (event.by, event.detail))
        note = note.with_event(masked_label(event.what), event.at, by, detail)
    readers = tiers.with_readers(note, map(member_ids.get, record.readers))
    return tiers.caught_up(replace(note, readers=readers), editor.now)


def _restore_anchors(db: Connection, new: Sequence[Note], anchors: Mapping[str, Sequence[Anchor]]) -> None:
    """With no state of the index to go by, their standings are checked before the next read."""

    def placed(anchor: Anchor, repo_id: int) -> Placed:
        versions = [Version(**with_masked_name(db, repo_id, version.model_dump())) for version in anchor.versions]
        first = versions[0]
        unchecked = Standing(state="current", def_key=first.def_key, file=first.file, symbol=first.symbol)
        return Placed(explicit=anchor.explicit, versions=versions, standing=unchecked)

    for repo_id, holder in holders_of(db, (note.repo_id for note in new)).items():
        ids = [note.id for note in new if note.repo_id == repo_id]
        attach(db, holder.id, {each: [placed(anchor, holder.id) for anchor in anchors[each]] for each in ids}, None)


def _settle_key(editor: Editor, note_id: str) -> None:
    """Of two notes with one key, the later holds."""
    [note] = load_ids(editor.db, [note_id])
    if not note.retired and (holder := holder_of_key(editor.db, note)):
        old, new = sorted((note, holder), key=lambda each: each.created_at)
        editor.save([(old, tiers.archived(old, ArchivedAs.SUPERSEDED, editor.now, editor.member, new.id))])
