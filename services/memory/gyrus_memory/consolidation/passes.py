"""A pass over one scope, step by step.

Each step commits by itself and may be run twice, even by two workers at once, so a pass that dies is simply run again.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import exists, func, select

from gyrus_memory.consolidation.clustering import clusters_of
from gyrus_memory.consolidation.finishing import UNFINISHED, fill_anchors, fill_vectors
from gyrus_memory.consolidation.merging import merge_duplicates
from gyrus_memory.consolidation.sitting import Sitting
from gyrus_memory.consolidation.summarising import summarise_months
from gyrus_memory.graph import find_relations
from gyrus_memory.metrics import PASS_SECONDS
from gyrus_memory.notes import tiers
from gyrus_memory.notes.anchoring import refresh_standings
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import BUFFERED, chunks, editing, load_ids, make_room, now_in, take_turn
from gyrus_memory.specialists import neurogenesis
from gyrus_memory.tables import memory_scopes
from gyrus_shared.database import transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import Consolidated
from gyrus_shared.messages.notes import Tier
from gyrus_shared.tables.notes import CURRENT, notes

MAX_ARRIVALS = 10_000  # that one pass compares and links; the next takes the rest


def consolidate(tenant_id: int, scope: str, *, full: bool, patient: bool = False) -> Consolidated:
    started = time.perf_counter()
    with transaction(tenant_id) as db:
        sitting = Sitting(Caller(tenant_id=tenant_id), scope, now_in(db), patient)
        has_unfinished = db.scalar(select(exists().where(sitting.in_scope, UNFINISHED)))
    if full or has_unfinished:
        fill_vectors(sitting, of_other_models=full)
        fill_anchors(sitting)
    if refresh_standings(sitting.tenant, sitting.seconds_left):
        sitting.do_without("Some notes could not be checked against the latest commits.")
    if full:
        _full_pass(sitting)
    else:
        _quick_pass(sitting)
    _record(sitting, full)
    seconds = time.perf_counter() - started
    PASS_SECONDS.labels("full" if full else "quick").observe(seconds)
    fields = {"counts": dict(+sitting.counts), "finished": sitting.finished, "warnings": sitting.warnings}
    return Consolidated.model_validate(fields | {"scope": scope, "full": full, "seconds": round(seconds, 4)})


def _full_pass(sitting: Sitting) -> None:
    arrivals, backlog = _arrivals(sitting)
    due = _decay(sitting)
    clusters = clusters_of(sitting, arrivals)
    unjudged = [merge_duplicates(sitting, each) for each in clusters.values()]
    _apply(sitting, due, rescored=tiers.rescored, promoted=tiers.promoted)
    _find_relations(sitting, arrivals)
    _archive(sitting, due)
    _neurogenesis(sitting, arrivals)
    # What the judge has not seen comes up again, unless newer notes would have to wait for it.
    _advance(sitting, min(filter(None, [] if backlog else unjudged), default=arrivals.stop) - 1)


def _quick_pass(sitting: Sitting) -> None:
    archive = partial(tiers.faded, now=sitting.now)
    _apply(sitting, _decay(sitting), rescored=tiers.rescored, promoted=tiers.promoted, archived=archive)
    _overflow(sitting)


def _decay(sitting: Sitting) -> Sequence[str]:
    """Strength is a function of the time, so nothing is written: these are the notes that have crossed a threshold."""
    with sitting.reading() as db:
        return db.scalars(select(notes.c.id).where(sitting.in_scope, notes.c.due_at <= sitting.now)).all()


def _apply(sitting: Sitting, ids: Sequence[str], **steps: Callable[[Note], Note]) -> None:
    """Each step is named for what it counts."""
    for chunk in chunks(ids):
        with editing(sitting.tenant) as editor:
            before = after = load_ids(editor.db, chunk)
            for name, step in steps.items():
                stepped = list(map(step, after))
                sitting.counts[name] += sum(new is not old for old, new in zip(after, stepped, strict=True))
                after = stepped
            editor.save(zip(before, after, strict=True))


def _archive(sitting: Sitting, due: Sequence[str]) -> None:
    _apply(sitting, due, archived=partial(tiers.caught_up, now=sitting.now))
    _overflow(sitting)
    summarise_months(sitting)


def _overflow(sitting: Sitting) -> None:
    """Writes make room as they go. This mends what a crash left between the two."""
    query = select(notes.c.member_id, notes.c.tier, func.count()).where(sitting.in_scope, BUFFERED)
    with sitting.reading() as db:
        sizes = db.execute(query.group_by(notes.c.member_id, notes.c.tier)).all()
    if overfull := {(sitting.scope, member) for member, tier, size in sizes if size > tiers.CAPACITY[Tier(tier)]}:
        sitting.counts["overflowed"] += make_room(sitting.tenant.tenant_id, overfull)


def _find_relations(sitting: Sitting, arrivals: range) -> None:
    """A merge that this pass made has arrived after `arrivals`."""
    is_new = (notes.c.arrival >= arrivals.start) & ((notes.c.arrival < arrivals.stop) | notes.c.is_merge)
    with sitting.reading() as db:
        ids = db.scalars(select(notes.c.id).where(sitting.in_scope, is_new, CURRENT).order_by(notes.c.arrival)).all()
    for chunk in chunks(ids):
        with transaction(sitting.tenant) as db:
            take_turn(db, sitting.scope)
            sitting.counts["relations"] += find_relations(db, chunk)


def _neurogenesis(sitting: Sitting, arrivals: range) -> None:
    with transaction(sitting.tenant) as db:
        take_turn(db, sitting.scope)
        sitting.counts.update(neurogenesis(db, sitting.scope, arrivals.start, sitting.now)._asdict())


def _arrivals(sitting: Sitting) -> tuple[range, bool]:
    """Those that this pass takes, and whether more are waiting."""
    with sitting.reading() as db:
        done = db.scalar(select(memory_scopes.c.merged_through).where(memory_scopes.c.scope == sitting.scope)) or 0
        query = select(notes.c.arrival).where(sitting.in_scope, notes.c.arrival > done).order_by(notes.c.arrival)
        waiting = db.scalars(query.limit(MAX_ARRIVALS + 1)).all()
    sitting.finished &= len(waiting) <= MAX_ARRIVALS
    return range(done + 1, max(waiting[:MAX_ARRIVALS], default=done) + 1), len(waiting) > MAX_ARRIVALS


def _advance(sitting: Sitting, arrival: int) -> None:
    through = func.greatest(memory_scopes.c.merged_through, arrival)
    with transaction(sitting.tenant) as db:
        db.execute(memory_scopes.update().filter_by(scope=sitting.scope).values(merged_through=through))


def _record(sitting: Sitting, full: bool) -> None:
    """An unfinished pass stays due."""
    if sitting.finished:
        times = dict.fromkeys(("quick_at", "full_at") if full else ("quick_at",), sitting.now)
        with transaction(sitting.tenant) as db:
            db.execute(memory_scopes.update().filter_by(scope=sitting.scope).values(times))
