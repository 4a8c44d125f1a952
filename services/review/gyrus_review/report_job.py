"""The job that works on a report, and the money that it sets aside in the report's row."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from gyrus_review import metrics
from gyrus_review.failures import Halted
from gyrus_review.payers import why_key_cannot_pay
from gyrus_review.tables import reports
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.job import Job, LeaseLost
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.review import Status
from gyrus_shared.messages.usage import Spend
from gyrus_shared.tables.index import repos


class Stopped(Exception):
    """Someone stopped the report."""


def lock_report(db: Connection, report_id: str) -> Row[Any] | None:
    """Its repository is locked first, since deleting that takes the report and its job in the other order."""
    repo_id = select(reports.c.repo_id).where(reports.c.id == report_id).scalar_subquery()
    db.execute(select(repos.c.id).where(repos.c.id == repo_id).with_for_update(read=True, key_share=True))
    return db.execute(reports.select().where(reports.c.id == report_id).with_for_update(key_share=True)).first()


@dataclass(frozen=True)
class ReportJob:
    claimed: Job
    report: Row[Any]  # as it was when the job was claimed
    repo: Repo

    @classmethod
    def open(cls, claimed: Job) -> "ReportJob | None":
        """None if the report has been deleted."""
        with claimed.transaction() as db:
            report = lock_report(db, claimed.key)
            return cls(claimed, report, list_repos(db, repos.c.id == report.repo_id)[0]) if report else None

    @property
    def caller(self) -> Caller:
        """A report that others may read is made as no member, so nothing private gets into it."""
        report = self.report
        member_id = report.member_id if report.overlay_id else None
        return Caller(tenant_id=report.tenant_id, key_id=report.key_id, member_id=member_id, repo_ids=(self.repo.id,))

    @property
    def owner(self) -> dict[str, object]:
        """The columns that tie a row to the report."""
        return {"repo_id": self.repo.id, "report_id": self.report.id}

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Locks the report, so that nobody stops, resumes or deletes it meanwhile."""
        with self.claimed.transaction() as db:
            if not lock_report(db, self.report.id):
                raise LeaseLost
            yield db

    def update(self, db: Connection, **values: object) -> None:
        db.execute(reports.update().where(reports.c.id == self.report.id).values(values))

    def require_running(self, db: Connection) -> Row[Any]:
        report = db.execute(reports.select().where(reports.c.id == self.report.id)).one()
        if report.status != Status.RUNNING:
            raise Stopped
        return report

    def note_progress(self) -> None:
        """Records progress, and raises if the report is not to go on."""
        with self.transaction() as db:
            if self.require_running(db).problem:
                self.update(db, problem=None)
            self.claimed.update(db, attempts=0)

    def left(self, db: Connection) -> float:
        """What the cap leaves, beyond the calls under way. Raises if no call may be made at all."""
        report = self.require_running(db)
        if report.key_id != self.report.key_id:  # someone else has resumed it, and the next run spends their money
            raise Stopped
        if why := why_key_cannot_pay(db, report.key_id, self.repo.id):
            advice = " `gyrus report pushes on` names a new key for later pushes." if report.pushed_ref else ""
            raise Halted(Status.FAILED, f"The key that pays for it {why}. Resume it with another.{advice}")
        return float(report.cap - report.cost - report.reserved)

    def reserve(self, db: Connection, amount: float) -> None:
        self.update(db, reserved=reports.c.reserved + amount)

    def settle(self, db: Connection, reserved: float, spend: Spend) -> None:
        totals = {name: reports.c[name] + amount for name, amount in spend}
        self.update(db, reserved=func.greatest(0, reports.c.reserved - reserved), **totals)
        metrics.DOLLARS.inc(spend.cost)
