"""When passes run: as jobs for the scopes that are due, or when someone asks."""

from datetime import timedelta

import structlog
from sqlalchemy import text

from gyrus_memory.consolidation.passes import consolidate
from gyrus_memory.metrics import PASS_FAILURES
from gyrus_shared.database import transaction
from gyrus_shared.errors import Busy, Unavailable
from gyrus_shared.jobs.job import Job
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import Consolidated, ConsolidateRequest
from gyrus_shared.slots import Slots

log = structlog.get_logger()

QUICK_EVERY = timedelta(minutes=5)
FULL_WHEN_IDLE = timedelta(minutes=15)
FULL_EVERY = timedelta(days=1)
RETRY = timedelta(seconds=10)
OUTAGE_ATTEMPTS = 30  # for which a pass waits for a service that is down, before it does without
MAX_ASKED_FOR = 3  # passes at once that someone waits for

_asked_for = Slots(MAX_ASKED_FOR, per_tenant=MAX_ASKED_FOR)
_PERIODS = {"quick": QUICK_EVERY, "idle": FULL_WHEN_IDLE, "full": FULL_EVERY}


def enqueue_due_passes() -> None:
    with transaction(None) as db:
        db.execute(text("SELECT enqueue_consolidations(:quick, :idle, :full)"), _PERIODS)


def consolidate_now(caller: Caller, request: ConsolidateRequest) -> Consolidated:
    with _asked_for.if_free(caller.tenant_id) as is_free:
        if not is_free:
            raise Busy("Other passes are running. Try again shortly.")
        return consolidate(caller.tenant_id, request.scope or "", full=request.full)


def run_pass(job: Job) -> None:
    """Its steps do not check the lease, since passes that overlap do no harm."""
    due = text("SELECT is_full FROM due_scopes(:quick, :idle, :full) WHERE scope = :scope")
    with job.transaction() as db:
        is_full = db.scalar(due, {"scope": job.key, **_PERIODS})
    if is_full is None:  # someone has asked for a pass since this one was queued
        return
    try:
        done = consolidate(job.tenant_id, job.key, full=is_full, waits_for_services=job.attempts <= OUTAGE_ATTEMPTS)
    except Unavailable as error:
        log.warning("consolidation is waiting", tenant=job.tenant_id, cause=str(error))
        with job.transaction() as db:
            job.retry(db, RETRY, str(error))
        return
    except Exception:
        PASS_FAILURES.inc()
        raise
    if done.counts or done.warnings:
        log.info("consolidated", tenant=job.tenant_id, full=done.full, warnings=len(done.warnings), **done.counts)
    if not done.finished:
        with job.transaction() as db:
            job.pause(db)
