"""Resumes embedding by itself: after a failure, and when the settings name another model."""

import threading
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from gyrus_shared.database import transaction
from gyrus_shared.embedders.spaces import wanted_space
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.outbound.errors import ErrorKind
from gyrus_shared.providers.errors import ModelUnavailable

QUIET_TRIES = 3  # an outage shows as a failure only after this many attempts
RATE_LIMIT_TRIES, RATE_LIMIT_SECONDS = 5, 15  # together they outlast a limit per minute
OUTAGE_SECONDS = 60
# For faults that need a person. Mending one usually restarts the worker, which then tries at once.
LASTING_FAULT_SECONDS = 900

_has_resumed = threading.Event()


class Delay(NamedTuple):
    seconds: float
    quiet: bool  # otherwise the job shows as failed meanwhile, so that nobody sits waiting for it


def resume_embedding(pool: str) -> None:
    """The first call in a process also retries failed jobs at once."""
    spaces = (wanted_space(local_only=local_only).name for local_only in (True, False))
    with transaction(None) as db:
        db.execute(select(func.resume_embedding(pool, *spaces, not _has_resumed.is_set())))
    _has_resumed.set()


def record_space(db: Connection, job: Job, repo: Repo) -> None:
    job.update(db, space=wanted_space(local_only=repo.scope.local_only).name)


def postpone(db: Connection, job: Job, error: Exception, cause: str) -> None:
    seconds, quiet = delay_after(error, job.attempts)
    if quiet:
        job.retry(db, timedelta(seconds=seconds), cause)
    else:
        job.fail(db, cause, again_in=timedelta(seconds=seconds))


def delay_after(error: Exception, attempts: int) -> Delay:
    if not isinstance(error, ModelUnavailable):
        return Delay(LASTING_FAULT_SECONDS, quiet=False)
    if not error.transient:
        return Delay(error.wait or LASTING_FAULT_SECONDS, quiet=False)
    limited = error.kind is ErrorKind.RATE_LIMITED
    seconds = error.wait or (RATE_LIMIT_SECONDS if limited else 2**attempts)
    if attempts < (RATE_LIMIT_TRIES if limited else QUIET_TRIES) and seconds <= OUTAGE_SECONDS:
        return Delay(seconds, quiet=True)
    return Delay(max(seconds, OUTAGE_SECONDS), quiet=False)
