"""Embedding comes back by itself: after a failure, and when the settings name another model."""

from datetime import timedelta

from sqlalchemy import Connection, func, select

from gyrus_ingest.jobs import Job
from gyrus_shared.database import transaction
from gyrus_shared.embedders.model import ModelUnavailable
from gyrus_shared.embedders.spaces import wanted_space
from gyrus_shared.index.repos import Repo
from gyrus_shared.tables import jobs

QUIET_TRIES = 3  # until then an outage is not worth anyone's attention
OUTAGE_SECONDS = 60
TROUBLE_SECONDS = 900  # for what someone has to put right. They will mostly restart the worker, which tries at once


def resume_embedding(pool: str, *, restarted: bool) -> None:
    spaces = (wanted_space(local_only=local_only).name for local_only in (True, False))
    with transaction(None) as db:
        db.execute(select(func.resume_embedding(pool, *spaces, restarted)))


def note_space(db: Connection, job: Job, repo: Repo) -> None:
    _update(db, job, space=wanted_space(local_only=repo.scope.local_only).name)


def postpone(db: Connection, job: Job, error: Exception, cause: str) -> None:
    """A long wait shows as a failure, so that nobody sits waiting for the job. It is taken up again all the same."""
    transient, wait = (error.transient, error.wait) if isinstance(error, ModelUnavailable) else (False, None)
    if transient and job.attempts < QUIET_TRIES and (wait or 0) <= OUTAGE_SECONDS:
        job.retry_later(db, cause)
        seconds = wait or 2**job.attempts
    else:
        job.fail(db, cause)
        seconds = max(wait or 0, OUTAGE_SECONDS) if transient else wait or TROUBLE_SECONDS
    _update(db, job, due_at=func.now() + timedelta(seconds=seconds))


def _update(db: Connection, job: Job, **values: object) -> None:
    """A job that has been requested again since is left as that request made it."""
    db.execute(jobs.update().filter_by(repo_id=job.repo_id, stage=job.stage, round=job.round).values(values))
