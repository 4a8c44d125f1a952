"""Asking for jobs, and taking them away from their workers.

A job is named by its kind, its repository and its key. A repository's jobs that have no key run one at a time in each
lane, and those with a key run side by side. Postgres wakes the workers when the transaction commits.

To avoid deadlocks, a transaction locks what a job is about (a report, an organisation) before it touches the job.
"""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, and_, func
from sqlalchemy.dialects.postgresql import Insert, insert

from gyrus_shared.jobs.kinds import JobKind
from gyrus_shared.logs import current_request_id
from gyrus_shared.tables.jobs import jobs

NO_LEASE = {"lease": None, "lease_until": func.to_timestamp(0)}
QUEUED_AGAIN = {"state": "queued", "round": jobs.c.round + 1, "attempts": 0, "error": None, "done": 0, "total": 0}

_NAME = ("tenant_id", "repo_id", "kind", "key")


def is_job(kind: JobKind, repo_id: int | None = None, key: str = "") -> ColumnElement[bool]:
    return and_(jobs.c.kind == kind.name, jobs.c.repo_id == repo_id, jobs.c.key == key)


def enqueue(
    db: Connection, kind: JobKind, repo_id: int | None = None, key: str = "", at: datetime | None = None
) -> None:
    """Has the job run now, or by `at`. One that is running runs once more, and one that was cancelled stays so."""
    row = _new_row(kind, repo_id, key).values(due_at=at or func.now(), request_id=current_request_id())
    again = {"due_at": func.least(jobs.c.due_at, row.excluded.due_at), "request_id": row.excluded.request_id}
    db.execute(row.on_conflict_do_update(None, _NAME, set_=QUEUED_AGAIN | again, where=jobs.c.state != "cancelled"))


def schedule(db: Connection, kind: JobKind, repo_id: int | None = None, key: str = "", *, first_in: timedelta) -> None:
    """Starts a recurring job, unless it exists. Each run names the next with `Job.finish`."""
    db.execute(_new_row(kind, repo_id, key).values(state="done", due_at=func.now() + first_in).on_conflict_do_nothing())


def revoke_lease(db: Connection, *where: ColumnElement[bool]) -> None:
    """A worker that has such a job can commit no more. The job stays queued, and is claimed again."""
    db.execute(jobs.update().where(*where).values(NO_LEASE))


def delete_jobs(db: Connection, *where: ColumnElement[bool]) -> None:
    """Call it when the thing that a job's key names is deleted. A repository's jobs are deleted with it."""
    db.execute(jobs.delete().where(*where))


def _new_row(kind: JobKind, repo_id: int | None, key: str) -> Insert:
    return insert(jobs).values(kind=kind.name, lane=kind.lane, priority=kind.priority, repo_id=repo_id, key=key)
