"""The stages of a search: associate, match, and let each note's state settle the order."""

import math
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from gyrus_memory.graph.walking import GraphPath, walk
from gyrus_memory.metrics import RECALL_SECONDS
from gyrus_memory.notes.anchoring import Standings
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.strength import strength
from gyrus_memory.recall.access import visible_rows
from gyrus_memory.recall.cache import current_index
from gyrus_memory.recall.graph_hits import reached
from gyrus_memory.recall.index import Index, Mask
from gyrus_memory.recall.matching import best_rows, match
from gyrus_memory.recall.query import Query
from gyrus_memory.recall.voting import blackboard
from gyrus_memory.recall.weights import Weights
from gyrus_memory.specialists.selection import Woken, active, record_wakes, wake
from gyrus_shared.database import fetch_binary
from gyrus_shared.disputes import Disputes, disputes_of, newer_first
from gyrus_shared.index.removed import note_repo_ids
from gyrus_shared.messages.associations import Finding, Step
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.notes import RETIRED, Tier
from gyrus_shared.messages.recall import RecallQuery

SPARE = 40  # candidates beyond the limit, which their strength may yet lift into it
RELEVANT_WITHIN = 2.0  # of the best merit; a distant second is not reinforced
EVEN_MERIT, MERIT_SCALE = 7.0, 4.0  # a score is a merit squeezed into 0 to 1


_STATES = """
    SELECT note.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT id, tier, archived_as, stale, importance, boost, pinned, uses, used_at
        FROM notes WHERE id = wanted COLLATE "C" LIMIT 1
    ) note
"""


@dataclass(frozen=True)
class Hit:
    note_id: str
    score: float
    relevant: bool  # a match good enough to reinforce the note, and to thaw it
    reasons: list[str]
    path: list[Step]


class Associations(NamedTuple):
    repo_ids: list[int] | None  # that the query is confined to
    paths: list[GraphPath]
    woken: list[Woken]


class _Candidate(NamedTuple):
    merit: float
    relevant: bool
    reasons: list[str]
    path: tuple[Step, ...]


class Shortlist(NamedTuple):
    candidates: dict[str, _Candidate]  # by note
    findings: list[Finding]


class Ranking(NamedTuple):
    hits: list[Hit]  # the best first
    blackboard: list[Finding]
    disputes: Disputes


@RECALL_SECONDS.labels("associate").time()
def associate(
    db: Connection, caller: Caller, request: RecallQuery, query: Query, now: datetime, weights: Weights
) -> Associations:
    """Walks the graph and wakes the specialists."""
    scope, repo_ids = request.scope or "", note_repo_ids(db, request.repo) if request.repo else None
    paths = walk(db, scope, repo_ids, query.text) if weights.graph and not query.is_date_alone else []
    woken = wake(db, caller.tenant_id, scope, repo_ids, query, now) if weights.specialists else []
    if request.reinforce:
        record_wakes(db, woken, now)
    return Associations(repo_ids, paths, woken)


@RECALL_SECONDS.labels("match").time()
def shortlist(caller: Caller, request: RecallQuery, query: Query, found: Associations, weights: Weights) -> Shortlist:
    """Waits for the scope's index, so the caller must hold no connection."""
    with active(found.woken), current_index(caller.tenant_id, request.scope or "") as index:
        visible = visible_rows(index, caller, found.repo_ids)
        return _best_of(index, visible, query, found, weights, request.offset + request.limit + SPARE)


@RECALL_SECONDS.labels("weigh").time()
def weigh(db: Connection, listed: Shortlist, standings: Standings, now: datetime, weights: Weights) -> Ranking:
    """Leaves out what `db` may not see. `standings` are those at the caller's revision, where that is not the tip."""
    candidates = listed.candidates
    by_state = _state_merits(db, list(candidates), standings, now, weights)
    merits = {note_id: each.merit + by_state[note_id] for note_id, each in candidates.items() if note_id in by_state}
    disputes = disputes_of(db, merits)
    order = newer_first(sorted(merits, key=lambda note_id: -merits[note_id]), disputes)
    for earlier, later in reversed(list(pairwise(order))):  # a note that has moved up takes the merit of its place
        merits[earlier] = max(merits[earlier], merits[later])
    hits = [_hit(note_id, merits[note_id], candidates[note_id]) for note_id in order]
    return Ranking(hits, [finding for finding in listed.findings if finding.note in by_state], disputes)


def _best_of(index: Index, visible: Mask, query: Query, found: Associations, weights: Weights, size: int) -> Shortlist:
    matches = match(index, visible, query, weights.context)
    merit, offered = matches.merit(weights), matches.offered.copy()
    relevant_from = float(np.max(merit, where=offered, initial=-np.inf)) - RELEVANT_WITHIN
    is_close = offered & (merit >= relevant_from)

    findings, linked = blackboard(found.woken, index, visible, merit), reached(found.paths, index, visible)
    voted = {index.row_of(finding.note): finding.vote for finding in findings}
    for row, vote in voted.items():
        merit[row] += weights.specialists * vote
    for row, path in linked.items():
        merit[row] += weights.graph * path.weight
    offered[[*voted, *linked]] = True

    candidates = {}
    for row in map(int, best_rows(merit, offered, size)):
        reasons = matches.reasons(row)
        if row in linked:
            reasons.append("graph")
        if row in voted:
            reasons.append("specialist")
        relevant = bool(is_close[row]) and matches.is_convincing(row)
        steps = linked[row].steps if row in linked else ()
        candidates[index.ids[row]] = _Candidate(float(merit[row]), relevant, reasons, steps)
    return Shortlist(candidates, findings)


def _state_merits(
    db: Connection, ids: list[str], standings: Standings, now: datetime, weights: Weights
) -> dict[str, float]:
    """What its state adds to the merit of each note that the caller may see and that is still offered as true."""
    by_state = {}
    for note_id, tier, archived_as, stale, importance, boost, pinned, uses, at in fetch_binary(db, _STATES, (ids,)):
        if archived_as not in RETIRED:
            state = {"tier": Tier(tier), "importance": importance, "boost": boost, "pinned": pinned, "uses": uses}
            note = Note(id=note_id, text="", author="", source="", created_at=at, used_at=at, **state)
            if note_id in standings:
                stale = any(standing.stale for standing in standings[note_id])
            penalties = weights.archived * (tier == Tier.ARCHIVE) + weights.stale * stale
            by_state[note_id] = weights.strength * strength(note, now) + penalties
    return by_state


def _hit(note_id: str, merit: float, candidate: _Candidate) -> Hit:
    score = 1 / (1 + math.exp((EVEN_MERIT - merit) / MERIT_SCALE))
    return Hit(note_id, round(score, 4), candidate.relevant, candidate.reasons, list(candidate.path))
