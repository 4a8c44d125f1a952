"""Works on a report for a few seconds at a time, so that reports and tenants take turns."""

import time
from datetime import timedelta

import structlog
from sqlalchemy import Connection, exists, func, or_, select

from gyrus_review import metrics
from gyrus_review.failures import TRIES, Halted, Postponed
from gyrus_review.funnel import advance
from gyrus_review.lost_calls import settle_lost_calls
from gyrus_review.report_job import ReportJob, Stopped
from gyrus_review.tables import ReviewStep, report_changes, report_commits, reports
from gyrus_shared.errors import Busy, NotReady, Unavailable
from gyrus_shared.jobs.job import Job, LeaseLost
from gyrus_shared.messages.review import Status

log = structlog.get_logger()

SLICE_SECONDS = 3  # after which no new batch starts
INDEXING_WAIT = timedelta(seconds=0.5)
SETTLING_WAIT = timedelta(seconds=5)
LONGEST_WAIT_SECONDS = 10
MAX_ATTEMPTS = 40  # runs in a row with no progress: about six minutes


def run_report(claimed: Job) -> None:
    metrics.WAIT_SECONDS.observe(claimed.waited.total_seconds())
    if not (job := ReportJob.open(claimed)):
        return
    settle_lost_calls(job)
    if job.report.status == Status.RUNNING:
        with structlog.contextvars.bound_contextvars(report_id=job.report.id):
            try:
                outcome = _run_slice(job)
            except Stopped:
                outcome = "stopped"
        metrics.TURNS.labels(outcome).inc()
    if not claimed.is_released:
        with job.transaction() as db:
            _finish(db, job)


def _run_slice(job: ReportJob) -> str:
    """Gives how it ended."""
    deadline, attempts = time.monotonic() + SLICE_SECONDS, job.claimed.attempts
    try:
        if attempts > MAX_ATTEMPTS:
            raise Halted(Status.FAILED, job.report.problem or "Its worker kept stopping. `gyrus logs` may say why.")
        while time.monotonic() < deadline and advance(job):
            job.note_progress()
            attempts = 0
    except (LeaseLost, Stopped):
        raise
    except Halted as halted:
        _halt(job, halted.status, str(halted))
        return halted.status
    except NotReady as error:
        with job.transaction() as db:
            _note(db, job, problem=str(error))
            job.claimed.pause(db, INDEXING_WAIT)
        return "waiting"
    except (Postponed, Unavailable, Busy) as error:
        return _postpone(job, attempts, str(error))
    except Exception as error:
        log.error("review crashed", exc_info=error)
        problem = f"The review failed with {type(error).__name__}. `gyrus logs` has the details."
        if attempts < TRIES:
            return _postpone(job, attempts, problem)
        _halt(job, Status.FAILED, problem)
        return "crashed"
    with job.transaction() as db:  # under the report's lock, so that a rerun cannot slip in between
        if _has_work(db, job):
            job.claimed.pause(db)
            return "paused"
        problem_left = job.report.gap or _first_error(db, job)
        status = Status.INCOMPLETE if problem_left else Status.DONE
        _note(db, job, status=status.value, problem=problem_left, finished_at=func.now())
        _finish(db, job)
    log.info("report finished", status=status)
    return status


def _postpone(job: ReportJob, attempts: int, problem: str) -> str:
    with job.transaction() as db:
        _note(db, job, problem=problem)
        job.claimed.retry(db, timedelta(seconds=min(2**attempts / 2, LONGEST_WAIT_SECONDS)))
    return "postponed"


def _halt(job: ReportJob, status: Status, problem: str) -> None:
    with job.transaction() as db:
        _note(db, job, status=status.value, problem=problem, finished_at=func.now())
        _finish(db, job)


def _finish(db: Connection, job: ReportJob) -> None:
    """The job runs again if an earlier run left a call under way."""
    reserved = db.scalar(select(reports.c.reserved).where(reports.c.id == job.report.id))
    job.claimed.finish(db, again_in=SETTLING_WAIT if round(reserved or 0, 12) else None)


def _note(db: Connection, job: ReportJob, **values: object) -> None:
    """Raises if someone has stopped the report meanwhile."""
    job.require_running(db)
    job.update(db, **values)


def _has_work(db: Connection, job: ReportJob) -> bool:
    commit, change = report_commits.c, report_changes.c
    commits = exists().where(commit.report_id == job.report.id, or_(~commit.assessed, commit.unreconciled))
    changes = exists().where(
        change.report_id == job.report.id, change.step.in_([ReviewStep.SCREEN, ReviewStep.VERDICT])
    )
    findings = exists().where(reports.c.id == job.report.id, ~reports.c.is_checked)
    return bool(db.scalar(select(or_(commits, findings, changes))))


def _first_error(db: Connection, job: ReportJob) -> str | None:
    commit, change = report_commits.c, report_changes.c
    for noun, table, error in (
        ("commit", commit, func.coalesce(commit.error, commit.reconcile_error)),
        ("change", change, change.error),
    ):
        query = select(func.count(error), func.mode().within_group(error)).where(table.report_id == job.report.id)
        count, commonest = db.execute(query).one()
        if count:
            return f"{count:,} {noun}{'s' * (count > 1)} could not be reviewed in full. {commonest}"
    unchecked: str | None = db.scalar(select(reports.c.check_error).where(reports.c.id == job.report.id))
    return unchecked
