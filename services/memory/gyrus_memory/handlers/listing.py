"""Browsing: notes by their properties or their full text, scopes and summaries. Nothing here reinforces a note."""

from collections.abc import Iterator
from datetime import UTC, datetime

from sqlalchemy import Boolean, ColumnElement, Connection, Text, case, cast, func, literal_column, select
from sqlalchemy.dialects.postgresql import ARRAY

from gyrus_memory.notes.anchoring import Standings, refresh_standings, standings_at
from gyrus_memory.notes.store import in_month, load_ids, now_in
from gyrus_memory.notes.views import apply_standings, history_warnings, memories_of, summaries_of
from gyrus_memory.tables import summaries
from gyrus_shared.database import among, transaction
from gyrus_shared.disputes import IS_DISPUTED_SQL
from gyrus_shared.index.removed import note_repo_ids
from gyrus_shared.messages import memory
from gyrus_shared.messages.anchors import NOTES_ABOUT, AboutRequest
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.notes import Page, Tier
from gyrus_shared.queueing.calling import call
from gyrus_shared.tables.notes import CURRENT, notes


def list_notes(caller: Caller, request: memory.ListRequest) -> memory.MemoryPage:
    warnings, where = refresh_standings(caller), []
    if request.about:
        about = call(NOTES_ABOUT, caller, AboutRequest(repo=request.repo, at=request.at, about=request.about))
        where.append(among(notes.c.id, about.note_ids))
    standings = None
    if request.stale is not None:
        standings = standings_at(caller, request.repo, request.at, None)
        where.append(_is_stale(standings) == request.stale)
    with transaction(caller, read_only=True) as db:
        where += _filters(db, request)
        counts = dict(db.execute(select(notes.c.tier, func.count()).where(*where).group_by(notes.c.tier)).all())
        newest = select(notes.c.id).where(*where).order_by(notes.c.created_at.desc(), notes.c.arrival.desc())
        ids = db.scalars(newest.limit(request.limit).offset(request.offset)).all()
        memories = memories_of(db, load_ids(db, ids), now_in(db))
        warnings += history_warnings(db, memories)
    apply_standings(memories, standings_at(caller, request.repo, request.at, ids) if standings is None else standings)
    tiers = {tier: counts.get(tier, 0) for tier in Tier}
    return memory.MemoryPage(memories=memories, total=sum(tiers.values()), tiers=tiers, warnings=warnings)


def list_scopes(caller: Caller, page: Page) -> memory.ScopePage:
    counts = [func.count().filter(notes.c.tier == tier) for tier in Tier]
    query = select(notes.c.scope, func.count().filter(notes.c.stale), *counts).where(CURRENT).group_by(notes.c.scope)
    refresh_standings(caller)
    with transaction(caller, read_only=True) as db:
        rows = db.execute(query.order_by(notes.c.scope).limit(page.limit).offset(page.offset))
        scopes = [
            memory.ScopeFacts(scope=scope, stale=stale, tiers=dict(zip(Tier, tiers, strict=True)))
            for scope, stale, *tiers in rows
        ]
        total = db.execute(select(func.count(notes.c.scope.distinct())).where(CURRENT)).scalar_one()
    return memory.ScopePage(scopes=scopes, total=total)


def list_summaries(caller: Caller, request: memory.SummariesRequest) -> memory.SummaryPage:
    where = [] if request.scope is None else [summaries.c.scope == request.scope]
    with transaction(caller, read_only=True) as db:
        total = db.execute(select(func.count()).select_from(summaries).where(*where)).scalar_one()
        return memory.SummaryPage(summaries=summaries_of(db, *where, page=request), total=total)


def _is_stale(standings: Standings) -> ColumnElement[bool]:
    """By these standings where a note has some, and otherwise at its repository's tip."""
    stale = [note_id for note_id, found in standings.items() if any(each.stale for each in found)]
    return case((among(notes.c.id, standings), among(notes.c.id, stale)), else_=notes.c.stale)


def _filters(db: Connection, request: memory.ListRequest) -> Iterator[ColumnElement[bool]]:
    for name in ("scope", "tier", "pinned", "key", "author"):
        if (wanted := getattr(request, name)) is not None:
            yield notes.c[name] == wanted
    if not request.retired and request.tier != Tier.ARCHIVE:
        yield CURRENT
    if request.disputed is not None:
        yield literal_column(IS_DISPUTED_SQL, Boolean) == request.disputed
    if request.repo:
        yield notes.c.repo_id.is_(None) | among(notes.c.repo_id, note_repo_ids(db, request.repo))
    if request.tag:
        yield notes.c.tags.contains(cast([request.tag], ARRAY(Text)))
    if request.month:
        yield in_month(datetime.strptime(request.month, "%Y-%m").replace(tzinfo=UTC))
    if request.search:
        # The substring finds what Postgres does not cut into words: parts of identifiers, and unspaced scripts.
        words = func.websearch_to_tsquery(literal_column("'english'"), request.search)
        yield notes.c.words.bool_op("@@")(words) | notes.c.text.icontains(request.search, autoescape=True)
