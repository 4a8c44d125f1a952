"""A job that a worker has claimed. Its lease is short and is renewed, so a dead worker's job is soon free again."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Connection, func, text

from gyrus_shared.database import look_up, transaction
from gyrus_shared.errors import Unavailable
from gyrus_shared.jobs.kinds import Lane
from gyrus_shared.jobs.queue import NO_LEASE
from gyrus_shared.tables.jobs import jobs

LEASE = timedelta(seconds=12)

_CLAIM = text("SELECT * FROM claim_job(:lane, :pool, :lease, :lease_time, CAST(:passed_over AS integer[]))")


class LeaseLost(Exception):
    """Another worker may have the job by now, or it was cancelled or deleted."""


@dataclass
class Job:
    id: int
    tenant_id: int
    kind: str
    optional_repo_id: int | None
    key: str
    round: int
    attempts: int  # the number of claims since it last made progress, this one included
    error: str | None  # of the last run
    request_id: str | None
    waited: timedelta  # from falling due until this claim
    lease: uuid.UUID
    lost: threading.Event = field(default_factory=threading.Event)  # set once the lease is known to be gone
    is_released: bool = False

    @classmethod
    def claim(cls, lane: Lane, pool: str | None, passed_over: Sequence[int] = ()) -> "Job | None":
        """The next job of the tenant that has waited longest, among the repositories of `pool` if one is given."""
        wanted = {"lane": lane.value, "pool": pool, "passed_over": list(passed_over)}
        row = look_up(_CLAIM.bindparams(lease=uuid.uuid4(), lease_time=LEASE, **wanted))
        return cls(**row._asdict()) if row else None

    @property
    def repo_id(self) -> int:
        assert self.optional_repo_id is not None, f"a {self.kind} job belongs to no repository"
        return self.optional_repo_id

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commits only if the lease still holds, so a stalled worker cannot write over its successor."""
        with transaction(self.tenant_id) as db:
            yield db
            if not self.is_released:
                self.update(db, lease_until=func.clock_timestamp() + LEASE)

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Renews the lease in the background.

        A failed renewal raises nothing: the job's next transaction checks the lease.
        """
        over = threading.Event()

        def renew() -> None:
            while not over.wait(LEASE.total_seconds() / 4):
                with suppress(Unavailable, LeaseLost), self.transaction():
                    pass

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def update(self, db: Connection, **values: object) -> None:
        held = jobs.update().where(jobs.c.id == self.id, jobs.c.lease == self.lease)
        if not db.execute(held.values(values)).rowcount:
            self.lost.set()
            raise LeaseLost

    def report(self, db: Connection, done: int, total: int) -> None:
        self.update(db, done=done, total=total)

    # Each of the following ends this run, and comes last in its transaction.

    def pause(self, db: Connection, delay: timedelta = timedelta(0), *, reason: str | None = None) -> None:
        """It goes on after `delay`, behind the jobs that are due by then. This does not count as an attempt."""
        self._release(db, due_at=func.now() + delay, attempts=0, error=reason)

    def retry(self, db: Connection, delay: timedelta, error: str | None = None) -> None:
        self._release(db, due_at=func.now() + delay, error=error)

    def finish(self, db: Connection, *, again_in: timedelta | None = None) -> None:
        self._end(db, again_in, state="done", done=jobs.c.total, error=None)

    def fail(self, db: Connection, error: str, *, again_in: timedelta | None = None) -> None:
        self._end(db, again_in, state="failed", error=error)

    def _end(self, db: Connection, again_in: timedelta | None, **values: object) -> None:
        due_at = None if again_in is None else func.now() + again_in
        self._release(db, due_at=due_at, attempts=0, finished_at=func.now(), **values)

    def _release(self, db: Connection, **values: object) -> None:
        """If the job was asked for again during this run, it stays queued and `values` are dropped."""
        as_claimed = (jobs.c.id == self.id, jobs.c.lease == self.lease, jobs.c.round == self.round)
        if not db.execute(jobs.update().where(*as_claimed).values(**NO_LEASE, **values)).rowcount:
            self.update(db, **NO_LEASE, due_at=func.now())
        self.is_released = True
