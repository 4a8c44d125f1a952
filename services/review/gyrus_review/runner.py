"""Gives running reports their turns. They are found in Postgres, so nothing that Redis loses can strand one."""

import threading
import time
from contextlib import suppress
from datetime import timedelta

import structlog
from sqlalchemy import Connection, exists, func, or_, select

from gyrus_review import metrics
from gyrus_review.funnel import advance
from gyrus_review.setbacks import TRIES, Halted, Postponed
from gyrus_review.tables import Step, report_changes, report_commits
from gyrus_review.turns import Stopped, Turn
from gyrus_shared.errors import Busy, NotReady, Unavailable
from gyrus_shared.messages.review import Status
from gyrus_shared.queueing.leases import LeaseLost, renewing

log = structlog.get_logger()

SLOTS = 6
TURN_SECONDS = 3  # after which no new batch starts
SWEEP_SECONDS = 1
LONGEST_WAIT_SECONDS = 10
MAX_ATTEMPTS = 40  # turns in a row with no progress: about six minutes

_cue = threading.Event()


def cue() -> None:
    """Call after the commit. Other workers find the report with their next sweep."""
    _cue.set()


def sweep() -> None:
    slots = threading.Semaphore(SLOTS)
    while slots.acquire():
        _cue.clear()
        try:
            turn = Turn.claim()
        except Exception as error:
            log.warning("no report claimed", cause=type(error).__name__)
            turn = None
        if turn:
            threading.Thread(target=_work, args=(turn, slots), daemon=True).start()
        else:
            slots.release()
            _cue.wait(SWEEP_SECONDS)


def _work(turn: Turn, slots: threading.Semaphore) -> None:
    metrics.WAIT_SECONDS.observe(max(0, (turn.report.claimed_at - turn.report.due_at).total_seconds()))
    ids = {"report_id": turn.report.id, "request_id": turn.report.request_id}
    try:
        # In an outage the lease runs out, and a sweep finds the report again.
        with suppress(Unavailable, LeaseLost), structlog.contextvars.bound_contextvars(**ids):
            metrics.TURNS.labels(_take(turn)).inc()
    finally:
        slots.release()
        cue()


def _take(turn: Turn) -> str:
    """Gives how the turn ended."""
    deadline, attempts = time.monotonic() + TURN_SECONDS, turn.report.attempts
    try:
        if attempts > MAX_ATTEMPTS:
            raise Halted(Status.FAILED, turn.report.problem or "Its worker kept stopping. `gyrus logs` may say why.")
        with renewing(turn.renew):
            while time.monotonic() < deadline and advance(turn):
                turn.note_progress()
                attempts = 0
    except LeaseLost:
        raise
    except Stopped:
        return _end(turn, "stopped")
    except Halted as halted:
        return _end(turn, halted.status, status=halted.status.value, problem=str(halted), finished_at=func.now())
    except NotReady as error:
        return _end(turn, "waiting", problem=str(error), attempts=0, due_at=func.now() + timedelta(seconds=0.5))
    except (Postponed, Unavailable, Busy) as error:
        return _postpone(turn, attempts, str(error))
    except Exception as error:
        log.error("turn crashed", exc_info=error)
        problem = f"The review failed with {type(error).__name__}. `gyrus logs` has the details."
        if attempts < TRIES:
            return _postpone(turn, attempts, problem)
        return _end(turn, "crashed", status=Status.FAILED.value, problem=problem, finished_at=func.now())
    with turn.transaction() as db:  # under the report's lock, so that a rerun cannot slip in between
        if _has_work(db, turn):
            turn.release(db, attempts=0, due_at=func.now())
            return "paused"
        problem_left = turn.report.gap or _first_error(db, turn)
        status = Status.INCOMPLETE if problem_left else Status.DONE
        turn.release(db, status=status.value, problem=problem_left, attempts=0, finished_at=func.now())
    log.info("report finished", status=status)
    return status


def _postpone(turn: Turn, attempts: int, problem: str) -> str:
    wait = timedelta(seconds=min(2**attempts / 2, LONGEST_WAIT_SECONDS))
    return _end(turn, "postponed", problem=problem, due_at=func.now() + wait)


def _end(turn: Turn, outcome: str, **values: object) -> str:
    with turn.transaction() as db:
        turn.release(db, **values)
    return outcome


def _has_work(db: Connection, turn: Turn) -> bool:
    commit, change = report_commits.c, report_changes.c
    commits = exists().where(commit.report_id == turn.report.id, or_(~commit.assessed, commit.unreconciled))
    changes = exists().where(change.report_id == turn.report.id, change.step.in_([Step.SCREEN, Step.VERDICT]))
    return bool(db.scalar(select(or_(commits, changes))))


def _first_error(db: Connection, turn: Turn) -> str | None:
    commit, change = report_commits.c, report_changes.c
    for noun, table, error in (
        ("commit", commit, func.coalesce(commit.error, commit.reconcile_error)),
        ("change", change, change.error),
    ):
        query = select(func.count(error), func.mode().within_group(error)).where(table.report_id == turn.report.id)
        count, commonest = db.execute(query).one()
        if count:
            return f"{count:,} {noun}{'s' * (count > 1)} could not be reviewed in full. {commonest}"
    return None
