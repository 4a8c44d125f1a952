"""Claims jobs and runs each on a thread of its own."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta

import structlog
from prometheus_client import Counter
from sqlalchemy import func, text

from gyrus_shared.database import look_up, notifications, transaction
from gyrus_shared.disk import disk_is_full
from gyrus_shared.errors import Unavailable
from gyrus_shared.jobs.job import Job, LeaseLost
from gyrus_shared.jobs.kinds import JobKind
from gyrus_shared.jobs.queue import NO_LEASE
from gyrus_shared.queueing.periodic import Every, repeating
from gyrus_shared.slots import Slots
from gyrus_shared.tables.jobs import jobs

log = structlog.get_logger()

RUNS = Counter("gyrus_job_runs", "Runs of background jobs, by how they ended", ["kind", "outcome"])

CHANNEL = "gyrus_jobs"  # a trigger sends it the lane of each job that is ready to be claimed
SWEEP_SECONDS = 1  # between looks for jobs whose time has come, or whose worker has died
STOP_SECONDS = 4  # that a stopping worker gives its jobs to end
LONGEST_RETRY_SECONDS = 600

# A handler ends its job with one of `Job`'s methods. A job whose handler just returns is finished.
JobHandler = Callable[[Job], None]

_DUE_LANES = text("SELECT due_lanes(CAST(:lanes AS text[]), CAST(:pools AS text[]))")
_current: ContextVar["LaneRunner"] = ContextVar("lane_runner")


class LaneRunner:
    """Runs all the kinds of one lane. With a `pool`, it takes only the jobs of that pool's repositories."""

    def __init__(self, handlers: Mapping[JobKind, JobHandler], slots: Slots, *, pool: str | None = None) -> None:
        (self.lane,) = {kind.lane for kind in handlers}
        self.pool, self.slots = pool, slots
        self._handlers = {kind.name: handler for kind, handler in handlers.items()}
        self._running: dict[threading.Thread, Job] = {}
        self._woken = threading.Event()
        self._is_stopping = False

    def start(self) -> None:
        threading.Thread(target=self._dispatch, daemon=True).start()

    def wake(self) -> None:
        self._woken.set()

    def stop_claiming(self) -> None:
        self._is_stopping = True
        self.wake()

    def hand_back(self, deadline: float) -> None:
        """Jobs that are still running at the deadline lose their leases, so that another worker need not wait."""
        for thread, job in self._running.copy().items():
            thread.join(max(0, deadline - time.monotonic()))
            if thread.is_alive():
                job.lost.set()
                with suppress(LeaseLost), transaction(job.tenant_id) as db:
                    job.update(db, **NO_LEASE, attempts=func.greatest(0, jobs.c.attempts - 1))

    def _dispatch(self) -> None:
        while self._woken.wait() and not self._is_stopping:
            self._woken.clear()
            try:
                while self._start_next():
                    pass
            except Exception as error:  # the next sweep tries again
                log.warning("no job claimed", lane=self.lane, exc_info=not isinstance(error, Unavailable))

    def _start_next(self) -> bool:
        if self._is_stopping or not self.slots.has_room() or disk_is_full():
            return False
        if not (job := Job.claim(self.lane, self.pool, self.slots.full_tenants())):
            return False
        self.slots.take(job.tenant_id)
        thread = threading.Thread(target=self._run, args=(job,), daemon=True)
        self._running[thread] = job
        thread.start()
        return True

    def _run(self, job: Job) -> None:
        _current.set(self)
        structlog.contextvars.bind_contextvars(job=job.kind, repo_id=job.optional_repo_id, request_id=job.request_id)
        try:
            with job.renewing():
                outcome = self._handle(job)
        except (LeaseLost, Unavailable) as error:  # after an outage the lease runs out, and a sweep finds the job
            outcome = "interrupted"
            log.warning("job interrupted", cause=str(error) or "It was cancelled, or its lease ran out.")
        finally:
            del self._running[threading.current_thread()]
            self.slots.give_back(job.tenant_id)
            self.wake()
        RUNS.labels(job.kind, outcome).inc()

    def _handle(self, job: Job) -> str:
        try:
            self._handlers[job.kind](job)
        except (LeaseLost, Unavailable):
            raise
        except Exception as error:
            log.exception("job crashed")
            delay = timedelta(seconds=min(2**job.attempts, LONGEST_RETRY_SECONDS))
            with job.transaction() as db:
                job.retry(db, delay, f"It failed with {type(error).__name__}. `gyrus logs` has the details.")
            return "crashed"
        if not job.is_released:
            with job.transaction() as db:
                job.finish(db)
        return "ended"


@contextmanager
def slot_lent(job: Job) -> Iterator[None]:
    """Frees this job's slot for another job while it waits for the network. Call it on the job's own thread."""
    runner = _current.get()
    with runner.slots.aside(job.tenant_id):
        runner.wake()
        yield


@contextmanager
def running_jobs(runners: Sequence[LaneRunner]) -> Iterator[None]:
    """Jobs start as soon as they are asked for. An idle worker costs one query each `SWEEP_SECONDS`."""
    by_lane = {runner.lane.value: runner for runner in runners}
    due_lanes = _DUE_LANES.bindparams(lanes=list(by_lane), pools=[runner.pool for runner in by_lane.values()])

    def sweep() -> None:
        row = look_up(due_lanes)
        for lane in row[0] if row else ():
            by_lane[lane].wake()

    def listen() -> None:
        """Ends only when the connection does."""
        for lane in notifications(CHANNEL):
            if lane in by_lane:
                by_lane[lane].wake()

    for runner in runners:
        runner.start()
    with repeating([Every(SWEEP_SECONDS, sweep), Every(SWEEP_SECONDS, listen)] if runners else []):
        yield
    for runner in runners:
        runner.stop_claiming()
    deadline = time.monotonic() + STOP_SECONDS
    with suppress(Unavailable):
        for runner in runners:
            runner.hand_back(deadline)
