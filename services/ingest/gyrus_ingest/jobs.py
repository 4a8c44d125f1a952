"""Jobs and their leases. They are rows, so neither a dead worker nor an emptied Redis loses one."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import Connection, case, func, text
from sqlalchemy.dialects.postgresql import insert

from gyrus_shared.database import transaction
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables import jobs

LEASE = timedelta(seconds=12)


class Lane(StrEnum):
    """Each lane has its own slots in a worker, so minutes of embedding never keep a new commit waiting."""

    INDEX = "index"
    VECTORS = "vectors"


# In order of priority within a lane.
LANES = {Stage.TIP: Lane.INDEX, Stage.HISTORY: Lane.INDEX, Stage.VECTORS: Lane.VECTORS, Stage.OLD_VECTORS: Lane.VECTORS}


class LeaseLost(Exception):
    """Another worker may have the job by now, or its repository was removed."""


def request_job(db: Connection, repo_id: int, stage: Stage) -> None:
    job = insert(jobs).values(repo_id=repo_id, stage=stage, lane=LANES[stage], priority=list(LANES).index(stage))
    again = {"state": "queued", "round": jobs.c.round + 1, "attempts": 0, "due_at": func.now(), "error": None}
    db.execute(job.on_conflict_do_update(index_elements=["repo_id", "stage"], set_=again | {"done": 0, "total": 0}))


@dataclass(frozen=True)
class Job:
    tenant_id: int
    repo_id: int
    stage: Stage
    round: int
    attempts: int  # claims since it last made progress, this one included
    lease: uuid.UUID

    @classmethod
    def claim(cls, pool: str, lane: Lane) -> "Job | None":
        lease = uuid.uuid4()
        with transaction(None) as db:
            claim = text("SELECT * FROM claim_job(:pool, :lane, :lease, :time)")
            row = db.execute(claim, {"pool": pool, "lane": lane.value, "lease": lease, "time": LEASE}).first()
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
        self._release(db, attempts=0, due_at=func.now())

    def finish(self, db: Connection) -> None:
        self._release(db, attempts=0, state=self._unless_requested_again("done"), done=jobs.c.total, error=None)

    def fail(self, db: Connection, error: str) -> None:
        self._release(db, state=self._unless_requested_again("failed"), error=error)

    def retry_later(self, db: Connection, error: str) -> None:
        self._release(db, due_at=func.now() + timedelta(seconds=2**self.attempts), error=error)

    def _unless_requested_again(self, state: str) -> object:
        return case((jobs.c.round == self.round, state), else_="queued")

    def _release(self, db: Connection, **values: object) -> None:
        self._update(db, lease=None, lease_until=func.to_timestamp(0), **values)

    def _update(self, db: Connection, **values: object) -> None:
        held = (jobs.c.repo_id == self.repo_id, jobs.c.lease == self.lease, jobs.c.lease_until > func.clock_timestamp())
        if not db.execute(jobs.update().where(*held).values(values)).rowcount:
            raise LeaseLost
