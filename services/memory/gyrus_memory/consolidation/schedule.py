"""When passes run: on beat's cue for the scopes that are due, or when someone asks."""

import threading
import time
from datetime import timedelta

import structlog
from sqlalchemy import func, text

from gyrus_memory.consolidation.passes import consolidate
from gyrus_memory.metrics import PASS_FAILURES
from gyrus_memory.tables import memory_scopes
from gyrus_shared.database import transaction
from gyrus_shared.errors import Busy, Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import Consolidated, ConsolidateRequest

log = structlog.get_logger()

QUICK_EVERY = timedelta(minutes=5)
FULL_WHEN_IDLE = timedelta(minutes=15)
FULL_EVERY = timedelta(days=1)
LEASE = timedelta(seconds=45)  # it only spares a second worker the effort: passes that overlap do no harm
CUE_SECONDS = 30  # for which one cue keeps claiming scopes

THREADS = 4  # the most that passes take of a worker's

_scheduled, _asked_for = threading.Semaphore(1), threading.Semaphore(THREADS - 1)


def consolidate_due() -> None:
    if not _scheduled.acquire(blocking=False):
        return
    try:
        deadline = time.monotonic() + CUE_SECONDS
        while time.monotonic() < deadline and _run_next():
            pass
    except Unavailable as error:
        log.warning("consolidation is waiting", cause=str(error))
    finally:
        _scheduled.release()


def consolidate_now(caller: Caller, request: ConsolidateRequest) -> Consolidated:
    if not _asked_for.acquire(blocking=False):
        raise Busy("Other passes are running. Try again shortly.")
    try:
        return consolidate(caller.tenant_id, request.scope or "", full=request.full)
    finally:
        _asked_for.release()


def _run_next() -> bool:
    claim = text("SELECT * FROM claim_scope(:quick, :idle, :full, :lease)")
    with transaction(None) as db:
        due = db.execute(
            claim, {"quick": QUICK_EVERY, "idle": FULL_WHEN_IDLE, "full": FULL_EVERY, "lease": LEASE}
        ).first()
    if due is None:
        return False
    try:
        done = consolidate(due.tenant_id, due.scope, full=due.is_full)
    except Exception:  # the lease is left to run out, so that the other scopes have their turn
        PASS_FAILURES.inc()
        log.exception("consolidation failed", tenant=due.tenant_id)
        return True
    if done.counts or done.warnings:
        log.info("consolidated", tenant=due.tenant_id, full=done.full, warnings=len(done.warnings), **done.counts)
    with transaction(due.tenant_id) as db:
        db.execute(memory_scopes.update().filter_by(scope=due.scope).values(lease_until=func.now()))
    return True
