"""A worker's turn at a report: its lease, and the money that it sets aside. Both are in the report's row."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, text

from gyrus_review import metrics
from gyrus_review.tables import reports
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.review import Status
from gyrus_shared.messages.usage import Spend
from gyrus_shared.queueing.leases import LEASE, LeaseLost
from gyrus_shared.tables.index import repos


class Stopped(Exception):
    """Someone stopped the report."""


@dataclass(frozen=True)
class Turn:
    report: Row[Any]  # as it was when the turn began
    repo: Repo

    @classmethod
    def claim(cls) -> "Turn | None":
        with transaction(None) as db:
            claim = text("SELECT * FROM claim_report(:lease, :time)")
            claimed = db.execute(claim, {"lease": (lease := uuid.uuid4()), "time": LEASE}).first()
        if claimed is None:
            return None
        with transaction(claimed.tenant_id, read_only=True) as db:
            report = db.execute(reports.select().where(reports.c.id == claimed.id, reports.c.lease == lease)).first()
            return cls(report, list_repos(db, repos.c.id == report.repo_id)[0]) if report else None

    @property
    def caller(self) -> Caller:
        return Caller(tenant_id=self.report.tenant_id, key_id=self.report.key_id, repo_ids=(self.repo.id,))

    @property
    def owner(self) -> dict[str, object]:
        """The columns that tie a row to the report."""
        return {"repo_id": self.repo.id, "report_id": self.report.id}

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Renews the lease and locks the report's row, so a stalled worker cannot write over its successor."""
        with transaction(self.report.tenant_id) as db:
            self.update(db, lease_until=func.clock_timestamp() + LEASE)
            yield db

    def renew(self) -> None:
        with self.transaction():
            pass

    def update(self, db: Connection, **values: object) -> Row[Any]:
        held = reports.update().where(reports.c.id == self.report.id, reports.c.lease == self.report.lease)
        if not (
            row := db.execute(held.values(values).returning(*reports.c["status", "cap", "cost", "reserved"])).first()
        ):
            raise LeaseLost
        return row

    def note_progress(self) -> None:
        """Raises if it is no longer to go on."""
        with transaction(self.report.tenant_id) as db:
            status = self.update(db, attempts=0, problem=None).status
            if status != Status.RUNNING:
                raise Stopped

    def left(self, db: Connection) -> float:
        """What the cap leaves, beyond the calls under way."""
        report = self.update(db, lease=self.report.lease)
        if report.status != Status.RUNNING:
            raise Stopped
        return float(report.cap - report.cost - report.reserved)

    def reserve(self, db: Connection, amount: float) -> None:
        self.update(db, reserved=reports.c.reserved + amount)

    def settle(self, db: Connection, reserved: float, spend: Spend) -> None:
        totals = {name: reports.c[name] + amount for name, amount in spend}
        self.update(db, reserved=func.greatest(0, reports.c.reserved - reserved), **totals)
        metrics.DOLLARS.inc(spend.cost)

    def release(self, db: Connection, **values: object) -> None:
        """`values` are set only if nobody has stopped the report meanwhile."""
        if values and self.update(db, lease=self.report.lease).status == Status.RUNNING:
            self.update(db, **values)
        self.update(db, lease=None, lease_until=func.to_timestamp(0))
