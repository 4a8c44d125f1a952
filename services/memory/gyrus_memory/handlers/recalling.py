"""A recall: the search ranks, and then what it found is reinforced, thawed and shown."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from gyrus_memory.metrics import RECALL_HITS, RECALL_SECONDS
from gyrus_memory.notes import tiers
from gyrus_memory.notes.anchoring import refresh_repos, repos_behind, standings_at
from gyrus_memory.notes.store import editing, load_ids, now_in
from gyrus_memory.notes.views import apply_standings, history_warnings, memories_of, summaries_of
from gyrus_memory.recall.dates import Period
from gyrus_memory.recall.forgotten import forgotten_warnings
from gyrus_memory.recall.query import read_query
from gyrus_memory.recall.searching import Hit, associate, shortlist, weigh
from gyrus_memory.recall.weights import WEIGHTS, Weights
from gyrus_memory.tables import summaries
from gyrus_shared.database import among, transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.notes import Memory, Page, Summary, Tier
from gyrus_shared.messages.recall import Recalled, RecalledMemory, RecallRequest

MAX_SUMMARIES = 3
SHORTEST_MONTH = timedelta(days=28)


def recall(caller: Caller, request: RecallRequest, weights: Weights = WEIGHTS) -> Recalled:
    """Searches one scope. No connection is held while another, the model or the index is awaited."""
    with RECALL_SECONDS.labels("read").time():
        query = read_query(request.query)
    with transaction(caller) as db:
        now, behind = now_in(db), repos_behind(db)
        query = query.asked_at(now)
        associations = associate(db, caller, request, query, now, weights)
    warnings = [*refresh_repos(caller, behind), *query.warnings]
    listed = shortlist(caller, request, query, associations, weights)
    standings = standings_at(caller, request.repo, request.at, listed.candidates)
    with transaction(caller, read_only=True) as db:
        ranking = weigh(db, listed, standings, now, weights)
        best = ranking.hits[request.offset : request.offset + request.limit]
        hits, scope = {hit.note_id: hit for hit in best}, request.scope or ""
        memories = memories_of(db, [tiers.caught_up(note, now) for note in load_ids(db, hits)], now, ranking.disputes)
        months = _summaries(db, scope, associations.repo_ids, query.period)
        warnings += history_warnings(db, memories)
        if not query.is_date_alone and not any(hit.relevant for hit in best):
            warnings += forgotten_warnings(db, scope, associations.repo_ids, query)
    apply_standings(memories, standings)
    # A stale note is shown, but being asked about does not keep it alive.
    useful = [each.id for each in memories if request.reinforce and hits[each.id].relevant and not each.stale]
    if useful:
        _reinforce(caller, useful, request.call)
    recalled = [_recalled(memory, hits[memory.id], memory.id in useful) for memory in memories]
    return Recalled(memories=recalled, summaries=months, blackboard=ranking.blackboard, warnings=warnings)


def _recalled(memory: Memory, hit: Hit, reinforced: bool) -> RecalledMemory:
    for reason in hit.reasons:
        RECALL_HITS.labels(reason).inc()
    thawed = reinforced and memory.tier == Tier.ARCHIVE
    return RecalledMemory(**vars(memory), score=hit.score, how=", ".join(hit.reasons), path=hit.path, thawed=thawed)


@RECALL_SECONDS.labels("reinforce").time()
def _reinforce(caller: Caller, ids: Sequence[str], call_id: str) -> None:
    with editing(caller) as editor:
        notes = [note for note in load_ids(editor.db, ids) if not note.retired and note.last_recall != call_id]
        reinforced = (tiers.reinforced(note, caller.member_id, editor.now) for note in notes)
        editor.save(zip(notes, (replace(note, last_recall=call_id) for note in reinforced), strict=True))
        editor.events["reinforced"] += len(notes)
        editor.mark_active(note.scope for note in notes)


def _summaries(db: Connection, scope: str, repo_ids: list[int] | None, period: Period | None) -> list[Summary]:
    if not period or period.end - period.start < SHORTEST_MONTH:
        return []
    month = summaries.c.month
    where = [summaries.c.scope == scope, month >= period.start.date(), month < period.end.date()]
    if repo_ids:
        where.append(summaries.c.repo_id.is_(None) | among(summaries.c.repo_id, repo_ids))
    return summaries_of(db, *where, page=Page(limit=MAX_SUMMARIES))
