"""A pass over one scope, step by step.

Each step commits by itself and may be run twice, even by two workers at once, so a pass that dies is simply run again.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import exists, func, select

from gyrus_memory.consolidation.backfill import UNFINISHED, fill_anchors, fill_vectors
from gyrus_memory.consolidation.clustering import clusters_of
from gyrus_memory.consolidation.merging import merge_duplicates
from gyrus_memory.consolidation.run import ConsolidationRun
from gyrus_memory.consolidation.summarising import summarise_months
from gyrus_memory.graph import find_relations
from gyrus_memory.metrics import PASS_SECONDS
from gyrus_memory.notes import tiers
from gyrus_memory.notes.anchoring import refresh_standings
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import BUFFERED, chunks, editing, load_ids, lock_scope, make_room, now_in
from gyrus_memory.specialists import update_specialists
from gyrus_memory.tables import memory_scopes
from gyrus_shared.database import transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import Consolidated
from gyrus_shared.messages.notes import Tier
from gyrus_shared.tables.notes import CURRENT, notes

MAX_ARRIVALS = 10_000  # that one pass compares and links; the next takes the rest


def consolidate(tenant_id: int, scope: str, *, full: bool, waits_for_services: bool = False) -> Consolidated:
    started = time.perf_counter()
    with transaction(tenant_id) as db:
        run = ConsolidationRun(Caller(tenant_id=tenant_id), scope, now_in(db), waits_for_services)
        has_unfinished = db.scalar(select(exists().where(run.in_scope, UNFINISHED)))
    if full or has_unfinished:
        fill_vectors(run, of_other_models=full)
        fill_anchors(run)
    if refresh_standings(run.tenant, run.seconds_left):
        run.retry_or_warn("Some notes could not be checked against the latest commits.")
    if full:
        _full_pass(run)
    else:
        _quick_pass(run)
    _record(run, full)
    seconds = time.perf_counter() - started
    PASS_SECONDS.labels("full" if full else "quick").observe(seconds)
    fields = {"counts": dict(+run.counts), "finished": run.finished, "warnings": run.warnings}
    return Consolidated.model_validate(fields | {"scope": scope, "full": full, "seconds": round(seconds, 4)})


def _full_pass(run: ConsolidationRun) -> None:
    arrivals, backlog = _arrivals(run)
    due = _decay(run)
    clusters = clusters_of(run, arrivals)
    unjudged = [merge_duplicates(run, each) for each in clusters.values()]
    _apply(run, due, rescored=tiers.rescored, promoted=tiers.promoted)
    _find_relations(run, arrivals)
    _archive(run, due)
    _update_specialists(run, arrivals)
    # What the judge has not seen comes up again, unless newer notes would have to wait for it.
    first_unjudged = min(filter(None, unjudged), default=arrivals.stop)
    _advance(run, (arrivals.stop if backlog else first_unjudged) - 1)


def _quick_pass(run: ConsolidationRun) -> None:
    archive = partial(tiers.faded, now=run.now)
    _apply(run, _decay(run), rescored=tiers.rescored, promoted=tiers.promoted, archived=archive)
    _overflow(run)


def _decay(run: ConsolidationRun) -> Sequence[str]:
    """Strength is a function of the time, so nothing is written: these are the notes that have crossed a threshold."""
    with run.reading() as db:
        return db.scalars(select(notes.c.id).where(run.in_scope, notes.c.due_at <= run.now)).all()


def _apply(run: ConsolidationRun, ids: Sequence[str], **steps: Callable[[Note], Note]) -> None:
    """Each step is named for what it counts."""
    for chunk in chunks(ids):
        with editing(run.tenant) as editor:
            before = after = load_ids(editor.db, chunk)
            for name, step in steps.items():
                stepped = list(map(step, after))
                run.counts[name] += sum(new is not old for old, new in zip(after, stepped, strict=True))
                after = stepped
            editor.save(zip(before, after, strict=True))


def _archive(run: ConsolidationRun, due: Sequence[str]) -> None:
    _apply(run, due, archived=partial(tiers.caught_up, now=run.now))
    _overflow(run)
    summarise_months(run)


def _overflow(run: ConsolidationRun) -> None:
    """Writes make room as they go. This mends what a crash left between the two."""
    query = select(notes.c.member_id, notes.c.tier, func.count()).where(run.in_scope, BUFFERED)
    with run.reading() as db:
        sizes = db.execute(query.group_by(notes.c.member_id, notes.c.tier)).all()
    if overfull := {(run.scope, member) for member, tier, size in sizes if size > tiers.CAPACITY[Tier(tier)]}:
        run.counts["overflowed"] += make_room(run.tenant.tenant_id, overfull)


def _find_relations(run: ConsolidationRun, arrivals: range) -> None:
    """A merge that this pass made has arrived after `arrivals`."""
    is_new = (notes.c.arrival >= arrivals.start) & ((notes.c.arrival < arrivals.stop) | notes.c.is_merge)
    with run.reading() as db:
        ids = db.scalars(select(notes.c.id).where(run.in_scope, is_new, CURRENT).order_by(notes.c.arrival)).all()
    for chunk in chunks(ids):
        with transaction(run.tenant) as db:
            lock_scope(db, run.scope)
            run.counts["relations"] += find_relations(db, chunk)


def _update_specialists(run: ConsolidationRun, arrivals: range) -> None:
    with transaction(run.tenant) as db:
        lock_scope(db, run.scope)
        run.counts.update(update_specialists(db, run.scope, arrivals.start, run.now)._asdict())


def _arrivals(run: ConsolidationRun) -> tuple[range, bool]:
    """Those that this pass takes, and whether more are waiting."""
    with run.reading() as db:
        done = db.scalar(select(memory_scopes.c.merged_through).where(memory_scopes.c.scope == run.scope)) or 0
        query = select(notes.c.arrival).where(run.in_scope, notes.c.arrival > done).order_by(notes.c.arrival)
        waiting = db.scalars(query.limit(MAX_ARRIVALS + 1)).all()
    run.finished &= len(waiting) <= MAX_ARRIVALS
    return range(done + 1, max(waiting[:MAX_ARRIVALS], default=done) + 1), len(waiting) > MAX_ARRIVALS


def _advance(run: ConsolidationRun, arrival: int) -> None:
    through = func.greatest(memory_scopes.c.merged_through, arrival)
    with transaction(run.tenant) as db:
        db.execute(memory_scopes.update().filter_by(scope=run.scope).values(merged_through=through))


def _record(run: ConsolidationRun, full: bool) -> None:
    """An unfinished pass stays due."""
    if run.finished:
        times = dict.fromkeys(("quick_at", "full_at") if full else ("quick_at",), run.now)
        with transaction(run.tenant) as db:
            db.execute(memory_scopes.update().filter_by(scope=run.scope).values(times))
