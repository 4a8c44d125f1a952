"""Notes as a caller sees them. A repository outside the key's grants lends a note neither its name nor its anchors."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, select

from gyrus_memory.notes.anchoring import Standings, anchors_of, refresh_standings, standings_at
from gyrus_memory.notes.note import Note, StoredEvent
from gyrus_memory.notes.store import find, now_in, sources_of
from gyrus_memory.notes.strength import HALF_LIFE, strength
from gyrus_memory.tables import summaries
from gyrus_shared.database import among, transaction
from gyrus_shared.disputes import Disputes, disputes_of
from gyrus_shared.index.removed import NoteOwnerRepo, holders_of
from gyrus_shared.messages.anchors import Standing
from gyrus_shared.messages.associations import BriefNote
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.notes import Memory, MemoryFacts, Page, Summary
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.jobs import jobs
from gyrus_shared.tables.notes import notes

_COPIED = [name for name in Memory.model_fields if name in Note.__dataclass_fields__]


def show(caller: Caller, note_id: str, warnings: Sequence[str] = (), at: str | None = None) -> MemoryFacts:
    """`at` is a revision of the note's repository."""
    warnings = [*warnings, *refresh_standings(caller)]
    with transaction(caller, read_only=True) as db:
        note = find(db, note_id)
        disputes = disputes_of(db, [note.id])
        [memory] = memories_of(db, [note], now_in(db), disputes)
        warnings += history_warnings(db, [memory])
        history = history_of(note, holders_of(db, [note.repo_id]))
    if memory.anchors and not memory.repo_removed:
        apply_standings([memory], standings_at(caller, memory.repo, at, [memory.id]))
    details = {"history": history, "conflicts": disputes.get(note.id, []), "warnings": warnings}
    return MemoryFacts.model_validate(vars(memory) | details)


def memories_of(db: Connection, shown: Sequence[Note], now: datetime, disputes: Disputes | None = None) -> list[Memory]:
    """`disputes` are read unless they are given."""
    disputes = disputes_of(db, [note.id for note in shown]) if disputes is None else disputes
    holders = holders_of(db, (note.repo_id for note in shown))
    standings, sources = defaultdict(list), defaultdict(list)
    for row in anchors_of(db, [note.id for note in shown if note.repo_id]):
        standings[row.note_id].append(Standing.model_validate(row.standing))
    for source in sources_of(db, shown):
        sources[source.replaced_by].append(source.id)
    return [
        Memory(
            **{name: getattr(note, name) for name in _COPIED},
            strength=round(strength(note, now), 4),
            half_life_days=None if note.pinned else HALF_LIFE[note.tier] / timedelta(days=1),
            repo=holders[note.repo_id].name if note.repo_id in holders else None,
            repo_removed=note.repo_id in holders and holders[note.repo_id].is_removed,
            anchors=standings[note.id],
            sources=sources[note.id],
            disputed_by=[other.id for other in disputes.get(note.id, ())],
        )
        for note in shown
    ]


def brief_notes(db: Connection, ids: Sequence[str]) -> list[BriefNote]:
    """As an entity's or a specialist's page lists them."""
    query = select(*(notes.c[name] for name in BriefNote.model_fields)).where(among(notes.c.id, ids))
    rows = db.execute(query.order_by(notes.c.created_at.desc(), notes.c.id))
    return [BriefNote.model_validate(row, from_attributes=True) for row in rows]


def summaries_of(db: Connection, *where: ColumnElement[bool], page: Page) -> list[Summary]:
    order = summaries.c.month.desc(), summaries.c.notes.desc(), summaries.c.digest
    rows = db.execute(summaries.select().where(*where).order_by(*order).limit(page.limit).offset(page.offset)).all()
    names = repo_names(db, (row.repo_id for row in rows))
    return [
        Summary.model_validate({**row._mapping, "month": f"{row.month:%Y-%m}", "repo": names.get(row.repo_id)})
        for row in rows
    ]


def history_warnings(db: Connection, memories: Sequence[Memory]) -> list[str]:
    """Only history tells a rename from a removal, and it is indexed after the tip. Gives warnings."""
    names = {each.repo for each in memories if any(anchor.state == "gone" for anchor in each.anchors)}
    if not names:
        return []
    query = select(repos.c.name).join_from(repos, jobs, jobs.c.repo_id == repos.c.id).where(among(repos.c.name, names))
    unfinished = query.where(jobs.c.kind == Stage.HISTORY, jobs.c.state.in_(("queued", "running")))
    return [
        f"The history of {name} is still being indexed, so code that seems removed may only have been renamed."
        for name in db.scalars(unfinished)
    ]


def repo_names(db: Connection, ids: Iterable[int | None]) -> dict[int | None, str]:
    return {repo_id: holder.name for repo_id, holder in holders_of(db, ids).items()}


def history_of(note: Note, holders: Mapping[int | None, NoteOwnerRepo]) -> list[StoredEvent]:
    holder = holders.get(note.repo_id)
    return note.history_for(sees_repo=holder is not None and holder.has_anchors)


def apply_standings(memories: Sequence[Memory], standings: Standings) -> None:
    """Replaces the tip's standings with those at another revision."""
    for memory in (memory for memory in memories if memory.id in standings):
        memory.anchors = standings[memory.id]
        memory.stale = any(standing.stale for standing in memory.anchors)
