"""Runs jobs a slice at a time. A Celery task is only a cue to look for one in Postgres."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog
from prometheus_client import Counter, Histogram
from sqlalchemy import select

from gyrus_ingest.background.jobs import SLOTS, Job
from gyrus_ingest.background.resuming import note_space, postpone
from gyrus_ingest.git.remotes import Unreachable
from gyrus_ingest.stages.history import index_history
from gyrus_ingest.stages.tip import index_tip
from gyrus_ingest.stages.vectors import embed_past, embed_tips
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, Unavailable
from gyrus_shared.index.jobs import LANES, Lane, cue, request_job
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.messages.repos import Stage
from gyrus_shared.observability import SECONDS_BUCKETS
from gyrus_shared.queueing.leases import LeaseLost, renewing
from gyrus_shared.tables.index import jobs, repos

log = structlog.get_logger()

SLICES = Counter("gyrus_ingest_slices", "Slices of jobs, by how they ended", ["stage", "outcome"])
SLICE_SECONDS = Histogram("gyrus_ingest_slice_seconds", "Time per slice of a job", ["stage"], buckets=SECONDS_BUCKETS)

# Each does a few seconds' work, and says whether its job is finished.
STAGES: dict[Stage, Callable[[Job, Repo], bool]] = {
    Stage.TIP: index_tip,
    Stage.HISTORY: index_history,
    Stage.VECTORS: embed_tips,
    Stage.OLD_VECTORS: embed_past,
}
MAX_ATTEMPTS = 5


def work(pool: str, lane_name: str) -> None:
    lane = Lane(lane_name)
    with suppress(Unavailable):  # a later cue finds the job again
        with SLOTS[lane].take(partial(Job.claim, pool, lane)) as job:
            if job is None:
                return
            cue(pool, lane)  # there may be more, and another slot for it
            with structlog.contextvars.bound_contextvars(repo_id=job.repo_id, stage=job.stage, request_id=None):
                try:
                    outcome = _run_slice(job)
                except (LeaseLost, Unavailable) as error:
                    outcome = "interrupted"
                    log.warning("slice interrupted", cause=str(error) or "It was cancelled, or its lease ran out.")
                SLICES.labels(job.stage, outcome).inc()
        cue(pool)


def _run_slice(job: Job) -> str:
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise GyrusError(f"Indexing was cut short {MAX_ATTEMPTS} times in a row. `gyrus logs` may say why.")
        with job.transaction() as db:
            asker = db.scalar(select(jobs.c.request_id).filter_by(repo_id=job.repo_id, stage=job.stage))
            structlog.contextvars.bind_contextvars(request_id=asker)
            repo = next(iter(list_repos(db, repos.c.id == job.repo_id)), None)
            if repo and LANES[job.stage] == Lane.VECTORS:
                note_space(db, job, repo)
        assert repo, "the lease held, so its repository exists"
        with renewing(job.renew), SLICE_SECONDS.labels(job.stage).time():
            finished = STAGES[job.stage](job, repo)
    except (Unavailable, LeaseLost):
        raise
    except Exception as error:
        return _record_failure(job, error)
    with transaction(job.tenant_id) as db:
        if not finished:
            job.pause(db)
            return "paused"
        has_commits = db.scalar(select(repos.c.tip).where(repos.c.id == repo.id))
        for stage in _next_stages(job.stage, repo) if has_commits else ():
            request_job(db, repo.id, stage)
        job.finish(db)
    log.info("job finished")
    return "finished"


def _next_stages(stage: Stage, repo: Repo) -> list[Stage]:
    if stage == Stage.TIP:
        return [Stage.HISTORY, Stage.VECTORS] if repo.scope.embed else [Stage.HISTORY]
    return [Stage.OLD_VECTORS] if stage == Stage.HISTORY and repo.scope.embed else []


def _record_failure(job: Job, error: Exception) -> str:
    known = isinstance(error, GyrusError)
    cause = str(error) if known else f"Indexing failed with {type(error).__name__}. `gyrus logs` has the details."
    with transaction(job.tenant_id) as db:
        if (not known or isinstance(error, Unreachable)) and job.attempts < MAX_ATTEMPTS:
            job.retry_later(db, cause)
        elif LANES[job.stage] == Lane.VECTORS:
            postpone(db, job, error, cause)
        else:
            job.fail(db, cause)
    if known:
        log.warning("job failed", cause=cause)
        return "failed"
    log.error("slice crashed", exc_info=error)
    return "crashed"
