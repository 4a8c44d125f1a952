"""Writing notes. Everything slow is done first; the note is then stored in one short transaction, and acknowledged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from hashlib import blake2b

from sqlalchemy import Connection, or_

from gyrus_memory.follow_up import editing_with_follow_up
from gyrus_memory.notes import tiers
from gyrus_memory.notes.anchoring import RETRIEVE_WAIT_SECONDS, anchors_of, attach, index_state
from gyrus_memory.notes.embedding import embedded
from gyrus_memory.notes.masking import masked, masked_label, masked_tags, refuse_secret_names
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import Editor, deleted_among, load, load_ids, of_audience
from gyrus_memory.notes.views import show
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import BadInput, GyrusError
from gyrus_shared.index.removed import held_by, holders_of
from gyrus_shared.index.repos import Repo, find_repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.messages.anchors import LOCATE, LocateRequest, Mentions, Placed
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import NewNote, Remembered, RememberManyRequest, RememberRequest
from gyrus_shared.messages.notes import ArchivedAs, MemoryFacts
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.queueing.calling import call
from gyrus_shared.tables.notes import CURRENT, notes

CLOCK_SKEW = timedelta(days=1)  # a local time that was sent without its offset is at most this far ahead
RESENT_WITHIN = timedelta(minutes=10)


@dataclass
class Draft:
    """A note on its way in."""

    id: str
    given: NewNote
    text: str
    repo: Repo | None
    commit: str | None
    index_state: str | None
    anchors: list[Placed] | None = None  # None if they are still to be looked up
    embedding: dict[str, str] = field(default_factory=dict)


def remember(caller: Caller, request: RememberRequest) -> MemoryFacts:
    kept = remember_many(caller, RememberManyRequest(memories=[request], call=request.call))
    return show(caller, kept.ids[0], kept.warnings, request.at)


def remember_many(caller: Caller, request: RememberManyRequest) -> Remembered:
    drafts, warnings = prepare(caller, request.memories, request.call)
    with editing_with_follow_up(caller) as editor:
        ids = store_notes(editor, [(draft, note_of(editor, draft)) for draft in drafts])
    return Remembered(ids=ids, warnings=warnings)


def prepare(caller: Caller, given: Sequence[NewNote], call_id: str) -> tuple[list[Draft], list[str]]:
    with transaction(caller, read_only=True) as db:
        places = {place: _place(db, *place) for place in {(note.repo, note.at) for note in given if _has_repo(note)}}
    drafts = []
    for number, note in enumerate(given):
        refuse_secret_names(scope=note.scope, key=note.key)
        place = places[note.repo, note.at] if _has_repo(note) else (None, None, None)
        drafts.append(Draft(id_for(call_id, number), note, masked(note.text), *place))
    embeddings = embedded({draft.id: draft.text for draft in drafts})
    for draft in drafts:
        draft.embedding = embeddings.get(draft.id, {})
    warnings = _locate(caller, drafts)
    if any(draft.text != draft.given.text for draft in drafts):
        warnings.append("Something that looks like a secret was masked.")
    if not embeddings:
        warnings.append("The embedding model is not available, so for now only its words will find a new note.")
    return drafts, warnings


def id_for(call_id: str, number: int) -> str:
    return blake2b(f"{call_id} {number}".encode(), digest_size=8).hexdigest()


def note_of(editor: Editor, draft: Draft) -> Note:
    given = draft.given
    if given.created_at and given.created_at > editor.now + CLOCK_SKEW:
        raise BadInput(f"`created_at` is in the future: {given.created_at:%Y-%m-%d}.")
    created_at = min(given.created_at or editor.now, editor.now)
    return Note(
        id=draft.id,
        text=draft.text,
        scope=given.scope or "",
        visibility=given.visibility or ("repository" if draft.repo else "tenant"),
        repo_id=draft.repo.id if draft.repo else None,
        member_id=editor.caller.member_id,
        author=editor.member,
        source=masked_label(given.source),
        key=given.key,
        tags=masked_tags(given.tags),
        created_at=created_at,
        commit=draft.commit,
        anchored=draft.repo is None or draft.anchors is not None,
        stale=any(anchor.standing.stale for anchor in draft.anchors or ()),
        importance=given.importance,
        pinned=given.pinned,
        used_at=created_at,
    ).with_event("written", created_at, editor.member)


def store_notes(editor: Editor, new: Sequence[tuple[Draft, Note]]) -> list[str]:
    """Gives each note's id, or that of the note which already says the same: under its key, or saved just before."""
    ids = [note.id for _, note in new]
    stored = load_ids(editor.db, ids)  # if the call was sent twice
    editor.arrived += [note for note in stored if not note.retired]
    seen = deleted_among(editor.db, ids) | {note.id for note in stored}
    saved_before = _saved_before(editor, new)
    waiting: list[tuple[Draft, Note]] = []
    for number, (draft, note) in enumerate(new):
        if note.id in seen:
            continue
        if earlier := next((each for each in saved_before[note.text] if _is_resent(editor, each, draft, note)), None):
            ids[number] = earlier.id
            editor.arrived.append(earlier)
            continue
        if note.key and not note.corrects:
            _add(editor, waiting)  # one of them may hold the key
            waiting = []
            holder = holder_of_key(editor.db, note)
            if holder and not holder.stale and _has_same_content(editor.db, holder, draft, note):
                ids[number] = holder.id
                continue
            note = supersede(editor, holder, note) if holder else note
        waiting.append((draft, note))
    _add(editor, waiting)
    editor.mark_active(note.scope for _, note in new)
    return ids


def holder_of_key(db: Connection, note: Note) -> Note | None:
    """The notes that a repository has taken over from a removed one share its keys."""
    holder = holders_of(db, [note.repo_id]).get(note.repo_id)
    repo_ids: Sequence[int | None] = held_by(db, [holder.id]) if holder else [note.repo_id]
    audiences = or_(*(of_audience(notes, note.audience._replace(repo_id=repo_id)) for repo_id in repo_ids))
    found = load(db, audiences, notes.c.key == note.key, notes.c.id != note.id, CURRENT)
    return found[-1] if found else None


def supersede(editor: Editor, old: Note, new: Note) -> Note:
    """Archives `old`. Gives `new` with what the old one had earned, so that it is found wherever that was."""
    current = tiers.caught_up(old, editor.now)
    editor.save([(old, tiers.archived(current, ArchivedAs.SUPERSEDED, editor.now, editor.member, new.id))])
    return replace(new, corrects=old.id, uses=old.uses, pinned=new.pinned or old.pinned)


def _saved_before(editor: Editor, new: Sequence[tuple[Draft, Note]]) -> defaultdict[str, list[Note]]:
    """By text: the caller's notes that these may be a second sending of, because the first reply was lost."""
    plain = [note for _, note in new if not note.key and not note.corrects]
    found = defaultdict[str, list[Note]](list)
    if not plain:
        return found
    is_recent = notes.c.created_at >= editor.now - RESENT_WITHIN
    has_its_date = among(notes.c.created_at, {note.created_at for note in plain})
    same = among(notes.c.scope, {note.scope for note in plain}), among(notes.c.text, {note.text for note in plain})
    for note in load(editor.db, *same, is_recent | has_its_date, notes.c.member_id == editor.caller.member_id, CURRENT):
        found[note.text].append(note)
    return found


def _is_resent(editor: Editor, earlier: Note, draft: Draft, note: Note) -> bool:
    has_other_date = draft.given.created_at and note.created_at not in (editor.now, earlier.created_at)
    if has_other_date or note.key or note.corrects or (earlier.audience, earlier.key) != (note.audience, None):
        return False
    return earlier.commit == note.commit and _has_same_content(editor.db, earlier, draft, note)


def _has_same_content(db: Connection, holder: Note, draft: Draft, note: Note) -> bool:
    fields = ("text", "tags", "importance")
    if (note.pinned and not holder.pinned) or any(getattr(holder, f) != getattr(note, f) for f in fields):
        return False
    about = {(anchor.standing.def_key, anchor.versions[-1].fingerprint) for anchor in draft.anchors or ()}
    return about == {(row.standing["def_key"], row.versions[-1]["fingerprint"]) for row in anchors_of(db, [holder.id])}


def _add(editor: Editor, new: Sequence[tuple[Draft, Note]]) -> None:
    if not new:
        return
    editor.add([tiers.caught_up(note, editor.now) for _, note in new], {draft.id: draft.embedding for draft, _ in new})
    placed: dict[tuple[int, str | None], dict[str, list[Placed]]] = defaultdict(dict)
    for draft, _ in new:
        if draft.repo and draft.anchors:
            placed[draft.repo.id, draft.index_state][draft.id] = draft.anchors
    for (repo_id, state), by_note in placed.items():
        attach(editor.db, repo_id, by_note, state)


def _has_repo(note: NewNote) -> bool:
    return bool(note.repo or note.about or note.at or note.visibility == "repository")


def _place(db: Connection, name: str | None, at: str | None) -> tuple[Repo, str | None, str | None]:
    """A repository that is still being indexed has no commit yet."""
    repo = find_repo(db, name)
    return repo, resolve(db, repo, at) if at or repo.tip else None, index_state(db, repo.id)


def _locate(caller: Caller, drafts: Sequence[Draft]) -> list[str]:
    """What a note is said to be about must be found now. What its text names can wait, unless it is uncommitted."""
    by_place, warnings = defaultdict(list), set()
    for draft in drafts:
        if draft.repo:
            by_place[draft.repo.name, draft.given.at if is_overlay(draft.given.at) else draft.commit].append(draft)
    for (repo, at), group in by_place.items():
        must = is_overlay(at) or any(draft.given.about for draft in group)
        mentions = [Mentions(about=draft.given.about, text=draft.text) for draft in group]
        request = LocateRequest(repo=repo, at=at, notes=mentions)
        try:
            located = call(LOCATE, caller, request, timeout=None if must else RETRIEVE_WAIT_SECONDS)
        except GyrusError:
            if must:
                raise
            warnings.add(f"The symbols of {repo} could not be looked up just now. Consolidation will anchor the note.")
            continue
        for draft, anchors in zip(group, located.anchors, strict=True):
            draft.anchors = anchors
    return sorted(warnings)
