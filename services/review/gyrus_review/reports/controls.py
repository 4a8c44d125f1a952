"""Stopping, resuming, rerunning and deleting. Each holds the report's lock, as its worker does when it writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Row, case, func, true

from gyrus_review import verdicts
from gyrus_review.report_job import lock_report
from gyrus_review.reports.reading import find_change, find_report, show
from gyrus_review.reports.terms import require_spender
from gyrus_review.tables import ReviewStep, report_changes, report_commits, report_exchanges, reports
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import Conflict, Forbidden
from gyrus_shared.jobs.kinds import REPORT
from gyrus_shared.jobs.queue import delete_jobs, enqueue, is_job
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.review import Deleted, OfReport, Report, RerunRequest, ResumeRequest, Status, Verdict

commit, change = report_commits.c, report_changes.c


def stop(caller: Caller, request: OfReport) -> Report:
    with _controlling(caller, request) as (db, report):
        if report.status == Status.RUNNING:
            stopped = {"status": Status.STOPPED.value, "problem": "It was stopped.", "finished_at": func.now()}
            db.execute(reports.update().where(reports.c.id == report.id).values(stopped))
    return show(caller, request)


def resume(caller: Caller, request: ResumeRequest) -> Report:
    with _controlling(caller, request) as (db, report):
        if report.status != Status.DONE:
            _retry_failures(db, report)
            _set_running(db, caller, report, request.cap)
    return show(caller, request)


def rerun(caller: Caller, request: RerunRequest) -> Report:
    with _controlling(caller, request) as (db, report):
        row = find_change(db, report.id, request.change_id)
        if not report.models:
            raise Conflict("This report uses no model, and its signals would come out the same.")
        if row.step in (ReviewStep.SCREEN, ReviewStep.VERDICT):
            raise Conflict("That change is still waiting for its verdict.")
        if report.status in (Status.STOPPED, Status.CAPPED, Status.FAILED):
            raise Conflict(f"The report is {report.status}. Resume it first.")
        # In every report of the repository, so that later ones take the new answer.
        about = (report_exchanges.c.repo_id == row.repo_id, report_exchanges.c.subject.in_([row.id, row.commit]))
        db.execute(report_exchanges.update().where(*about).values(key=""))
        afresh = {"screening": None, "ruling": None, "error": None, "attempts": 0, "reruns": row.reruns + 1}
        afresh |= verdicts.judged(row, Verdict.UNJUDGED, None, None) | {"step": verdicts.first_step(report, true())}
        db.execute(report_changes.update().where(change.report_id == report.id, change.id == row.id).values(afresh))
        verdicts.roll_up(db, report.id, [row.commit])
        _set_running(db, caller, report, request.cap)
    return show(caller, request)


def delete(caller: Caller, request: OfReport) -> Deleted:
    with _controlling(caller, request) as (db, report):
        db.execute(reports.delete().where(reports.c.id == report.id))
        delete_jobs(db, is_job(REPORT, report.repo_id, report.id))
    return Deleted(deleted=report.id)


@contextmanager
def _controlling(caller: Caller, request: OfReport) -> Iterator[tuple[Connection, Row[Any]]]:
    with transaction(caller) as db:
        lock_report(db, request.report_id)
        report = find_report(db, request.report_id)
        if caller.role == "read" and (report.member_id != caller.member_id or report.pushed_ref):
            raise Forbidden("Someone else started this report, so this needs a key with the write role.")
        if report.models:
            require_spender(caller)
        yield db, report


def _retry_failures(db: Connection, report: Row[Any]) -> None:
    if report.check_error:
        db.execute(reports.update().where(reports.c.id == report.id).values(is_checked=False, check_error=None))
    of_commits = report_commits.update().where(commit.report_id == report.id)
    unassessed = of_commits.where(commit.error.is_not(None)).values(assessed=False, error=None)
    touched = set(db.scalars(unassessed.returning(commit.commit)))
    db.execute(report_changes.delete().where(change.report_id == report.id, among(change.commit, touched)))

    unreconciled = of_commits.where(commit.reconcile_error.is_not(None))
    touched.update(
        db.scalars(unreconciled.values(unreconciled=True, reconcile_error=None, attempts=0).returning(commit.commit))
    )

    # With those that the writer read only in part: its context may have been raised. If not, its answer is reused.
    failed = report_changes.update().where(change.report_id == report.id, change.error.is_not(None))
    verdict = case((change.verdict == Verdict.ERROR.value, Verdict.UNJUDGED.value), else_=change.verdict)
    step = verdicts.first_step(report, true())
    again = failed.values(step=step, verdict=verdict, ruling=None, error=None, attempts=0)
    touched.update(db.scalars(again.returning(change.commit)))
    verdicts.roll_up(db, report.id, touched)


def _set_running(db: Connection, caller: Caller, report: Row[Any], cap: float | None) -> None:
    """From here on, this caller's key pays."""
    running = {"status": Status.RUNNING.value, "problem": None, "finished_at": None}
    terms = {"key_id": caller.key_id, "cap": report.cap if cap is None else cap}
    db.execute(reports.update().where(reports.c.id == report.id).values(running | terms))
    enqueue(db, REPORT, report.repo_id, report.id)
