"""Runs jobs a slice at a time. A Celery task is only a cue to look for one in Postgres."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import structlog
from kombu.exceptions import OperationalError
from prometheus_client import Counter, Histogram
from redis import RedisError
from sqlalchemy.exc import DBAPIError

from gyrus_ingest.blobs.parsers import dismiss_idle_parsers
from gyrus_ingest.jobs import LANES, LEASE, Job, Lane, LeaseLost, request_job
from gyrus_ingest.resuming import note_space, postpone, resume_embedding
from gyrus_ingest.stages.history import index_history
from gyrus_ingest.stages.tip import index_tip
from gyrus_ingest.stages.vectors import embed_past, embed_tips
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, Unavailable
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.messages.repos import Stage
from gyrus_shared.observability import SECONDS_BUCKETS
from gyrus_shared.queues import celery_app, queue_name
from gyrus_shared.tables import repos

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
SLOTS = {Lane.INDEX: 3, Lane.VECTORS: 1}  # one embedding job already uses every core
MAX_ATTEMPTS = 5
SWEEP_SECONDS = 2
RESUME_SECONDS = 5
WORK_TASK = "ingest.work"

_slots = {lane: threading.Semaphore(count) for lane, count in SLOTS.items()}


def cue(pool: str, *lanes: Lane) -> None:
    """Call after the commit. A cue that is lost costs a moment, until the next sweep."""
    with suppress(OperationalError, RedisError):
        for lane in lanes or Lane:
            celery_app().send_task(WORK_TASK, [pool, lane], queue=queue_name("ingest", pool))


def sweep(pool: str) -> None:
    """Finds jobs whose cue was lost, whose worker died, or whose retry has come due."""
    while True:
        cue(pool)
        dismiss_idle_parsers()
        time.sleep(SWEEP_SECONDS)


def resume(pool: str) -> None:
    restarted = True
    while True:
        try:
            resume_embedding(pool, restarted=restarted)
            restarted = False
        except (Unavailable, DBAPIError) as error:
            log.warning("embedding not resumed", cause=str(error))
        time.sleep(RESUME_SECONDS)


def work(pool: str, lane: str) -> None:
    slot = _slots[Lane(lane)]
    if not slot.acquire(blocking=False):
        return  # whoever holds the slot cues again
    job = None
    try:
        # In an outage the lease runs out, and a sweep finds the job again.
        with suppress(Unavailable, LeaseLost):
            if job := Job.claim(pool, Lane(lane)):
                with structlog.contextvars.bound_contextvars(repo_id=job.repo_id, stage=job.stage):
                    SLICES.labels(job.stage, _run_slice(job)).inc()
    finally:
        slot.release()
    if job:
        cue(pool)


def _run_slice(job: Job) -> str:
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise GyrusError(f"Indexing was cut short {MAX_ATTEMPTS} times in a row. `gyrus logs` may say why.")
        with job.transaction() as db:
            repo = next(iter(list_repos(db, repos.c.id == job.repo_id)), None)
            if repo and LANES[job.stage] == Lane.VECTORS:
                note_space(db, job, repo)
        assert repo, "the lease held, so its repository exists"
        with _renewing(job), SLICE_SECONDS.labels(job.stage).time():
            finished = STAGES[job.stage](job, repo)
    except (Unavailable, LeaseLost):
        raise
    except Exception as error:
        return _record_failure(job, error)
    with transaction(job.tenant_id) as db:
        if not finished:
            job.pause(db)
            return "paused"
        for stage in _next_stages(job.stage, repo):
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
        if not known and job.attempts < MAX_ATTEMPTS:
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


@contextmanager
def _renewing(job: Job) -> Iterator[None]:
    over = threading.Event()

    def renew() -> None:
        while not over.wait(LEASE.total_seconds() / 4):
            with suppress(Unavailable, LeaseLost):  # the job's own next transaction finds out
                job.renew()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        over.set()
