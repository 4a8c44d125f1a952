"""Runs the stages of indexing a slice at a time, so that repositories and tenants take turns."""

from collections.abc import Callable
from datetime import timedelta

import structlog
from prometheus_client import Counter, Histogram
from sqlalchemy import Connection, select

from gyrus_ingest.background.polling import start_polling
from gyrus_ingest.background.resuming import postpone, record_space
from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_ingest.git.remotes import Unreachable
from gyrus_ingest.repos.agreement import NOT_AGREED, awaits_agreement
from gyrus_ingest.stages.history import index_history
from gyrus_ingest.stages.tip import index_tip
from gyrus_ingest.stages.vectors import embed_past, embed_tips
from gyrus_ingest.summaries.updating import request_summary
from gyrus_shared.disk import require_disk_space
from gyrus_shared.errors import GyrusError, Unavailable
from gyrus_shared.index.jobs import request_job
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.job import Job, LeaseLost
from gyrus_shared.jobs.kinds import PUSH_REVIEW, STAGES, Lane
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.messages.repos import Stage
from gyrus_shared.observability import SECONDS_BUCKETS
from gyrus_shared.tables.index import repos

log = structlog.get_logger()

SLICES = Counter("gyrus_ingest_slices", "Slices of jobs, by how they ended", ["stage", "outcome"])
SLICE_SECONDS = Histogram("gyrus_ingest_slice_seconds", "Time per slice of a job", ["stage"], buckets=SECONDS_BUCKETS)

# Each does a few seconds' work, and says whether its job is finished.
SLICE_OF: dict[Stage, Callable[[Job, Repo], bool]] = {
    Stage.TIP: index_tip,
    Stage.HISTORY: index_history,
    Stage.VECTORS: embed_tips,
    Stage.OLD_VECTORS: embed_past,
}
MAX_ATTEMPTS = 5
SUMMARY_DELAY = timedelta(seconds=10)  # a question may be waiting for the history, and more pushes may follow


def run_stage(job: Job) -> None:
    SLICES.labels(job.kind, _run_slice(job, Stage(job.kind))).inc()


def _run_slice(job: Job, stage: Stage) -> str:
    """Gives how it ended."""
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise GyrusError(f"Indexing was cut short {MAX_ATTEMPTS} times in a row. `gyrus logs` may say why.")
        with job.transaction() as db:
            repo = next(iter(list_repos(db, repos.c.id == job.repo_id)), None)
            if repo and stage == Stage.TIP:
                start_polling(db, repo)
            if repo and _embeds(stage):
                record_space(db, job, repo)
                if job.error and not repo.scope.embed:  # embedding was switched off after it failed
                    job.fail(db, job.error)
                    return "failed"
                if awaits_agreement(db, repo):
                    job.fail(db, NOT_AGREED)
                    return "failed"
        assert repo, "the lease held, so its repository exists"
        with SLICE_SECONDS.labels(stage).time():
            finished = SLICE_OF[stage](job, repo)
    except (Unavailable, LeaseLost):
        raise
    except RateLimited as limit:
        with job.transaction() as db:
            job.pause(db, timedelta(seconds=limit.seconds), reason=str(limit))
        return "rate_limited"
    except Exception as error:
        require_disk_space()  # the job then waits for space, instead of failing
        return _record_failure(job, error)
    with job.transaction() as db:
        if not finished:
            job.pause(db)
            return "paused"
        if db.scalar(select(repos.c.tip).where(repos.c.id == repo.id)):
            _request_what_follows(db, stage, repo)
        job.finish(db)
    log.info("job finished")
    return "finished"


def _request_what_follows(db: Connection, stage: Stage, repo: Repo) -> None:
    for following in _next_stages(stage, repo):
        request_job(db, repo.id, following)
    if stage == Stage.TIP:
        enqueue(db, PUSH_REVIEW, repo.id)
    if stage in (Stage.TIP, Stage.VECTORS):
        request_summary(db, repo.id, SUMMARY_DELAY)


def _embeds(stage: Stage) -> bool:
    return STAGES[stage].lane == Lane.VECTORS


def _next_stages(stage: Stage, repo: Repo) -> list[Stage]:
    if stage == Stage.TIP:
        return [Stage.HISTORY, Stage.VECTORS] if repo.scope.embed else [Stage.HISTORY]
    return [Stage.OLD_VECTORS] if stage == Stage.HISTORY and repo.scope.embed else []


def _record_failure(job: Job, error: Exception) -> str:
    known = isinstance(error, GyrusError)
    cause = str(error) if known else f"Indexing failed with {type(error).__name__}. `gyrus logs` has the details."
    with job.transaction() as db:
        if (not known or isinstance(error, Unreachable)) and job.attempts < MAX_ATTEMPTS:
            job.retry(db, timedelta(seconds=2**job.attempts), cause)
        elif _embeds(Stage(job.kind)):
            postpone(db, job, error, cause)
        else:
            job.fail(db, cause)
    if known:
        log.warning("job failed", cause=cause)
        return "failed"
    log.error("slice crashed", exc_info=error)
    return "crashed"
