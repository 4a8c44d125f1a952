"""Asking for a repository's jobs, and stopping them. The ingest service runs them."""

from contextlib import suppress
from enum import StrEnum

from kombu.exceptions import OperationalError
from redis import RedisError
from sqlalchemy import Connection, func
from sqlalchemy.dialects.postgresql import insert

from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.repos import Stage
from gyrus_shared.observability import current_request_id
from gyrus_shared.queueing.queues import DEFAULT_POOL, celery_app, queue_name
from gyrus_shared.tables.index import jobs

WORK_TASK = "ingest.work"
CANCELLED = "It was cancelled; `gyrus jobs retry` takes it up again."


class Lane(StrEnum):
    """Each lane has its own slots in a worker, so minutes of embedding never keep a new commit waiting."""

    INDEX = "index"
    VECTORS = "vectors"


# In order of priority within a lane.
LANES = {Stage.TIP: Lane.INDEX, Stage.HISTORY: Lane.INDEX, Stage.VECTORS: Lane.VECTORS, Stage.OLD_VECTORS: Lane.VECTORS}

_AFRESH = {"attempts": 0, "error": None, "done": 0, "total": 0}
_AGAIN = {"state": "queued", "round": jobs.c.round + 1, "due_at": func.now(), **_AFRESH}


def request_job(db: Connection, repo_id: int, stage: Stage) -> None:
    """A cancelled job stays so: polls, webhooks and earlier stages all come through here."""
    job = insert(jobs).values(repo_id=repo_id, stage=stage, lane=LANES[stage], priority=list(LANES).index(stage))
    job = job.values(asker := {"request_id": current_request_id()})
    db.execute(job.on_conflict_do_update(jobs.primary_key, set_=_AGAIN | asker, where=jobs.c.state != "cancelled"))


def forget_cancellations(db: Connection, repo_id: int, stages: list[Stage]) -> None:
    """For a request that someone makes, which then runs those stages as it comes to them."""
    cancelled = (jobs.c.repo_id == repo_id, jobs.c.state == "cancelled", jobs.c.stage.in_(stages))
    db.execute(jobs.update().where(*cancelled).values(state="done", error=None))


def retry_jobs(db: Connection, repo: Repo, stage: Stage | None) -> None:
    """Those that failed, were cancelled, or are waiting to try again."""
    troubled = jobs.update().where(jobs.c.repo_id == repo.id, jobs.c.error.is_not(None))
    db.execute((troubled.where(jobs.c.stage == stage) if stage else troubled).values(_AGAIN))


def cancel_jobs(db: Connection, repo: Repo, stage: Stage | None) -> None:
    """Takes the lease away, so a worker that has the job can commit no more, and stops when it notices."""
    unfinished = jobs.update().where(jobs.c.repo_id == repo.id, jobs.c.state == "queued")
    ended = {"state": "cancelled", "error": CANCELLED, "lease": None, "lease_until": func.to_timestamp(0)}
    db.execute((unfinished.where(jobs.c.stage == stage) if stage else unfinished).values(ended))


def cue(pool: str, *lanes: Lane) -> None:
    for lane in lanes or Lane:
        cue_ingest(WORK_TASK, pool, lane, pool=pool)


def cue_ingest(task: str, *arguments: str, pool: str = DEFAULT_POOL) -> None:
    """Call after the commit. A cue that is lost costs a moment, until the next one that comes by the clock."""
    with suppress(OperationalError, RedisError):
        celery_app().send_task(task, arguments, queue=queue_name("ingest", pool))
