"""Asking for the stages of a repository's indexing, and stopping them. The ingest service runs them."""

from sqlalchemy import ColumnElement, Connection, func

from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.kinds import STAGES
from gyrus_shared.jobs.queue import NO_LEASE, QUEUED_AGAIN, enqueue
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables.jobs import jobs

CANCELLED = "It was cancelled; `gyrus jobs retry` takes it up again."


def request_job(db: Connection, repo_id: int, stage: Stage) -> None:
    """A cancelled job stays so: polls, webhooks and earlier stages all come through here."""
    enqueue(db, STAGES[stage], repo_id)


def forget_cancellations(db: Connection, repo_id: int, stages: list[Stage]) -> None:
    """Call it when a person asks for indexing: the cancelled stages then run again in their turn."""
    cancelled = (jobs.c.repo_id == repo_id, jobs.c.state == "cancelled", jobs.c.kind.in_(stages))
    db.execute(jobs.update().where(*cancelled).values(state="done", error=None))


def retry_jobs(db: Connection, repo: Repo, stage: Stage | None) -> None:
    """Queues the jobs that failed, were cancelled, or are waiting to try again."""
    troubled = jobs.update().where(_of(repo, stage), jobs.c.error.is_not(None))
    db.execute(troubled.values(**QUEUED_AGAIN, due_at=func.now()))


def cancel_jobs(db: Connection, repo: Repo, stage: Stage | None) -> None:
    """Takes the lease away, so a worker that has the job can commit no more, and stops when it notices."""
    unfinished = jobs.update().where(_of(repo, stage), jobs.c.state == "queued")
    db.execute(unfinished.values(**NO_LEASE, state="cancelled", error=CANCELLED, due_at=None))


def _of(repo: Repo, stage: Stage | None) -> ColumnElement[bool]:
    return (jobs.c.repo_id == repo.id) & jobs.c.kind.in_([stage] if stage else Stage)
