"""Gives a note the vector or the anchors that could not be had when it was written."""

from collections import defaultdict
from dataclasses import replace

from sqlalchemy import bindparam, cast, select

from gyrus_memory.consolidation.run import ConsolidationRun
from gyrus_memory.follow_up import editing_with_follow_up
from gyrus_memory.notes.anchoring import attach, index_state
from gyrus_memory.notes.embedding import embedded
from gyrus_memory.notes.merges import queue_for_next_pass
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import editing, load, load_ids
from gyrus_shared.database import among
from gyrus_shared.errors import GyrusError, NotFound, Unavailable
from gyrus_shared.index.removed import NoteOwnerRepo, holders_of
from gyrus_shared.messages.anchors import LOCATE, Located, LocateRequest, Mentions
from gyrus_shared.queueing.calling import call
from gyrus_shared.settings import settings
from gyrus_shared.tables.notes import notes

AT_ONCE = 200
UNFINISHED = notes.c.model.is_(None) | ~notes.c.anchored


def fill_vectors(run: ConsolidationRun, *, of_other_models: bool) -> None:
    """Only the missing ones have an index."""
    lacking = notes.c.model.is_distinct_from(settings().local_model) if of_other_models else notes.c.model.is_(None)
    vector = cast(bindparam("vector", type_=notes.c.text.type), notes.c.embedding.type)
    fill = notes.update().where(notes.c.id == bindparam("note")).values(embedding=vector, model=settings().local_model)
    while True:
        with run.reading() as db:
            texts = dict(db.execute(select(notes.c.id, notes.c.text).where(run.in_scope, lacking).limit(AT_ONCE)).all())
        if not texts or not run.has_time():
            return
        if not (embeddings := embedded(texts)):
            run.warn("The embedding model is not available, so some notes are found only by their words.")
            return
        with editing_with_follow_up(run.tenant) as editor:
            editor.db.execute(fill, [{"note": key, "vector": each["embedding"]} for key, each in embeddings.items()])
            queue_for_next_pass(editor, list(texts))
            editor.arrived += [note for note in load_ids(editor.db, texts) if not note.retired]
        run.counts["embedded"] += len(texts)


def fill_anchors(run: ConsolidationRun) -> None:
    with run.reading() as db:
        unanchored = (run.in_scope, ~notes.c.anchored)
        holders = holders_of(db, db.scalars(select(notes.c.repo_id).where(*unanchored).distinct()).all())
        with_code = [repo_id for repo_id, holder in holders.items() if not holder.is_removed]
        waiting = load(db, *unanchored, among(notes.c.repo_id, with_code), limit=10 * AT_ONCE)
    by_place = defaultdict(list)
    for note in waiting:
        by_place[holders[note.repo_id], note.commit].append(note)
    for (holder, commit), group in by_place.items():
        try:
            if run.has_time():
                _anchor(run, holder, commit, group)
        except Unavailable:
            run.retry_or_warn("Some notes are not anchored yet: the retrieve service did not answer.")
        except GyrusError:
            run.warn("Some notes are not anchored yet: their repository could not be read.")


def _anchor(run: ConsolidationRun, holder: NoteOwnerRepo, commit: str | None, group: list[Note]) -> None:
    def locate(at: str | None) -> Located:
        request = LocateRequest(repo=holder.name, at=at, notes=[Mentions(about=[], text=note.text) for note in group])
        return call(LOCATE, run.tenant, request)

    with run.reading() as db:
        state = index_state(db, holder.id)
    try:
        located = locate(commit)
    except NotFound:  # a force push has taken that commit away
        located = locate(None)
    placed = dict(zip((note.id for note in group), located.anchors, strict=True))
    with editing(run.tenant) as editor:
        waiting = [note for note in load_ids(editor.db, placed) if not note.anchored]
        attach(editor.db, holder.id, {note.id: placed[note.id] for note in waiting}, state)
        stale = {note_id for note_id, found in placed.items() if any(each.standing.stale for each in found)}
        run.counts["anchored"] += editor.save((n, replace(n, anchored=True, stale=n.id in stale)) for n in waiting)
        queue_for_next_pass(editor, [note.id for note in waiting])
