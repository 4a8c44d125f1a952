"""A recall: the search ranks, and then what it found is reinforced, thawed and shown."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from gyrus_memory import tiers
from gyrus_memory.anchoring import refresh_standings
from gyrus_memory.clock import now_in
from gyrus_memory.listing import summaries_of
from gyrus_memory.recall import Hit, search
from gyrus_memory.recall.dates import period_in
from gyrus_memory.store import editing, load_ids
from gyrus_memory.tables import summaries
from gyrus_memory.views import memories_of, restate_at
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import Memory, Page, RecallRequest, Summary, Tier
from gyrus_shared.messages.recall import Recalled, RecalledMemory

MAX_SUMMARIES = 3
SHORTEST_MONTH = timedelta(days=28)


def recall(caller: Caller, request: RecallRequest) -> Recalled:
    warnings = refresh_standings(caller)
    with transaction(caller) as db:
        now = now_in(db)
    found = search(caller, request, now)
    hits = {hit.note_id: hit for hit in found.hits}
    with transaction(caller, read_only=True) as db:
        notes = [tiers.caught_up(note, now) for note in load_ids(db, hits) if not note.retired]
        memories, months = memories_of(db, notes, now), _summaries(db, request, now)
    restate_at(caller, memories, request.repo, request.at)
    # A stale note is shown, but being asked about does not keep it alive.
    useful = [each.id for each in memories if request.reinforce and hits[each.id].relevant and not each.stale]
    if useful:
        _reinforce(caller, useful, request.call)
    recalled = [_recalled(memory, hits[memory.id], memory.id in useful) for memory in memories]
    return Recalled(
        memories=recalled, summaries=months, blackboard=found.blackboard, warnings=warnings + found.warnings
    )


def _recalled(memory: Memory, hit: Hit, reinforced: bool) -> RecalledMemory:
    thawed = reinforced and memory.tier == Tier.ARCHIVE
    return RecalledMemory(**vars(memory), score=hit.score, how=hit.how, path=hit.path, thawed=thawed)


def _reinforce(caller: Caller, ids: Sequence[str], call_id: str) -> None:
    with editing(caller) as editor:
        notes = [note for note in load_ids(editor.db, ids) if not note.retired and note.last_recall != call_id]
        reinforced = (tiers.reinforced(note, caller.member_id, editor.now) for note in notes)
        editor.save(zip(notes, (replace(note, last_recall=call_id) for note in reinforced), strict=True))
        editor.events["reinforced"] += len(notes)
        editor.mark_active(note.scope for note in notes)


def _summaries(db: Connection, request: RecallRequest, now: datetime) -> list[Summary]:
    period = period_in(request.query, now)
    if not period or period.end - period.start < SHORTEST_MONTH:
        return []
    month = summaries.c.month
    where = [summaries.c.scope == (request.scope or ""), month >= period.start.date(), month < period.end.date()]
    if request.repo:
        where.append(summaries.c.repo_id.is_(None) | (summaries.c.repo_id == find_repo(db, request.repo).id))
    return summaries_of(db, *where, page=Page(limit=MAX_SUMMARIES))
