"""Jobs and their leases. They are rows, so neither a dead worker nor an emptied Redis loses one."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Connection, case, func, text

from gyrus_ingest.background.slots import Slots
from gyrus_shared.database import transaction
from gyrus_shared.index.jobs import Lane
from gyrus_shared.messages.repos import Stage
from gyrus_shared.queueing.leases import LEASE, LeaseLost
from gyrus_shared.tables.index import jobs

REST = timedelta(minutes=15)  # after which polling gives a failed job another try

SLOTS = {
    Lane.INDEX: Slots(total=4, per_tenant=3, room=6),
    Lane.VECTORS: Slots(total=1, per_tenant=1),  # one embedding job already uses every core
}


@dataclass(frozen=True)
class Job:
    tenant_id: int
    repo_id: int
    stage: Stage
    round: int
    attempts: int  # claims since it last made progress, this one included
    lease: uuid.UUID
    lost: threading.Event = field(default_factory=threading.Event)  # set once the lease is known to be gone

    @classmethod
    def claim(cls, pool: str, lane: Lane, passed_over: list[int]) -> "Job | None":
        lease = uuid.uuid4()
        with transaction(None) as db:
            claim = text("SELECT * FROM claim_job(:pool, :lane, :lease, :time, CAST(:passed_over AS integer[]))")
            wanted = {"pool": pool, "lane": lane.value, "passed_over": passed_over}
            row = db.execute(claim, {"lease": lease, "time": LEASE, **wanted}).first()
        return cls(row.tenant_id, row.repo_id, Stage(row.stage), row.round, row.attempts, lease) if row else None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commits only if the lease still holds, so a stalled worker cannot write over its successor."""
        with transaction(self.tenant_id) as db:
            yield db
            self._update(db, lease_until=func.clock_timestamp() + LEASE)

    def renew(self) -> None:
        with self.transaction():
            pass

    def report(self, db: Connection, done: int, total: int) -> None:
        self._update(db, done=done, total=total)

    def pause(self, db: Connection) -> None:
        """To the back of its priority, so that repositories take turns."""
        self._release(db, attempts=0, due_at=func.now(), error=None)

    def finish(self, db: Connection) -> None:
        self._release(db, attempts=0, state=self._unless_requested_again("done"), done=jobs.c.total, error=None)

    def fail(self, db: Connection, error: str) -> None:
        due = case((jobs.c.round == self.round, func.now() + REST), else_=func.now())
        self._release(db, state=self._unless_requested_again("failed"), error=error, due_at=due)

    def retry_later(self, db: Connection, error: str) -> None:
        self._release(db, due_at=func.now() + timedelta(seconds=2**self.attempts), error=error)

    def _unless_requested_again(self, state: str) -> object:
        return case((jobs.c.round == self.round, state), else_="queued")

    def _release(self, db: Connection, **values: object) -> None:
        self._update(db, lease=None, lease_until=func.to_timestamp(0), **values)

    def _update(self, db: Connection, **values: object) -> None:
        held = (jobs.c.repo_id == self.repo_id, jobs.c.lease == self.lease, jobs.c.lease_until > func.clock_timestamp())
        if not db.execute(jobs.update().where(*held).values(values)).rowcount:
            self.lost.set()
            raise LeaseLost
