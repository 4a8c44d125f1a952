"""When passes run: on beat's cue for the scopes that are due, or when someone asks."""

import threading
import time
from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import func, text

from gyrus_memory.consolidation.passes import consolidate
from gyrus_memory.metrics import PASS_FAILURES
from gyrus_memory.tables import memory_scopes
from gyrus_shared.database import transaction
from gyrus_shared.errors import Busy, Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import Consolidated, ConsolidateRequest
from gyrus_shared.queueing.leases import LEASE, renewing

log = structlog.get_logger()

QUICK_EVERY = timedelta(minutes=5)
FULL_WHEN_IDLE = timedelta(minutes=15)
FULL_EVERY = timedelta(days=1)
PATIENCE_SECONDS = 300  # for which a pass waits for a service that is down, before it does without
CUE_SECONDS = 30  # for which one cue keeps claiming scopes

THREADS = 4  # the most that passes take of a worker's

_scheduled, _asked_for = threading.Semaphore(1), threading.Semaphore(THREADS - 1)
_waiting_since: dict[tuple[int, str], float] = {}  # by tenant and scope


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
    if due:
        _run(due.tenant_id, due.scope, full=due.is_full)
    return due is not None


def _run(tenant_id: int, scope: str, *, full: bool) -> None:
    """After a failure the lease is left to run out, so that the other scopes have their turn."""
    since = _waiting_since.pop((tenant_id, scope), time.monotonic())
    try:
        with renewing(partial(_lease, tenant_id, scope, LEASE)):
            done = consolidate(tenant_id, scope, full=full, patient=time.monotonic() - since < PATIENCE_SECONDS)
    except Unavailable as error:
        _waiting_since[tenant_id, scope] = since
        log.warning("consolidation is waiting", tenant=tenant_id, cause=str(error))
        return
    except Exception:
        PASS_FAILURES.inc()
        log.exception("consolidation failed", tenant=tenant_id)
        return
    if done.counts or done.warnings:
        log.info("consolidated", tenant=tenant_id, full=done.full, warnings=len(done.warnings), **done.counts)
    _lease(tenant_id, scope, timedelta(0))


def _lease(tenant_id: int, scope: str, time_left: timedelta) -> None:
    """It has no owner, since it only spares a second worker the effort: passes that overlap do no harm."""
    with transaction(tenant_id) as db:
        db.execute(memory_scopes.update().filter_by(scope=scope).values(lease_until=func.now() + time_left))
