"""The changes that wait for a model."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, and_, func, or_, select

from gyrus_review.findings import for_models
from gyrus_review.report_job import ReportJob
from gyrus_review.tables import ReviewStep, report_changes, report_commits
from gyrus_review.verdicts import DOUBT_AT
from gyrus_review.wording import MESSAGE_CHARS
from gyrus_shared.database import transaction
from gyrus_shared.messages.findings import Finding


def waiting_for(job: ReportJob, step: ReviewStep, limit: int, diff_chars: int) -> Sequence[Any]:
    """Riskiest first, so that a cap cuts off what matters least; those that have failed before come last."""
    change, commit = report_changes.c, report_commits.c
    query = (
        select(
            *(column for column in change if column.name != "diff"),
            func.left(change.diff, diff_chars).label("diff"),
            func.left(commit.message, MESSAGE_CHARS + 1).label("message"),
            or_(change.signal_risk >= DOUBT_AT, commit.signal_flag).label("is_doubted"),
            commit.signals.label("commit_signals"),
        )
        .join(report_commits, and_(commit.report_id == change.report_id, commit.commit == change.commit))
        .where(change.report_id == job.report.id, change.step == step.value)
        .order_by(change.attempts, change.risk.desc(), commit.signal_risk.desc(), commit.position, change.id)
    )
    with transaction(job.caller, read_only=True) as db:
        return db.execute(query.limit(limit)).all()


def nonce_of(change: Row[Any]) -> str:
    return f"{change.report_id} {change.reruns}" if change.reruns else ""


def findings_for(job: ReportJob, changes: Sequence[Row[Any]]) -> dict[str, list[Finding]]:
    with transaction(job.caller, read_only=True) as db:
        return for_models(db, job.report.id, changes)
