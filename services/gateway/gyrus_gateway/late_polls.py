"""A repository at a URL whose poll is late is checked for the question that concerns it."""

import asyncio
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fastapi.concurrency import run_in_threadpool
from sqlalchemy import func, select

from gyrus_gateway.dispatch import live_workers
from gyrus_shared.database import among, transaction
from gyrus_shared.forges.webhooks import is_delivering
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.kinds import CHECK, POLL
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.messages.calls import Caller
from gyrus_shared.queueing.calling import redis_explained
from gyrus_shared.queueing.queues import DEFAULT_POOL, queue_name
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.jobs import jobs

LATE = timedelta(minutes=1)  # after which a question has it checked
OVERDUE = timedelta(minutes=15)  # after which an answer that could not wait for a check says so
MOST_CHECKED = 5  # for one question, so that a question to a whole organisation does not use up the budget
WAIT_SECONDS, LOOK_SECONDS = 3, 0.05
MOST_NAMED = 3

_INGEST_DOWN = "The ingest service is down or behind."


class PollOutcome(NamedTuple):
    current: list[Repo]  # all that were given, as they are now
    checked: list[Repo]
    warnings: list[str]


async def check_if_late(caller: Caller, remote: Sequence[Repo]) -> PollOutcome:
    if not (late := [repo.id for repo in remote if _is_late(repo, LATE)]):
        return PollOutcome(list(remote), [], [])
    with redis_explained():
        is_served = bool(await live_workers(queue_name("ingest", DEFAULT_POOL)))
    if is_served and len(late) <= MOST_CHECKED:
        await run_in_threadpool(_request_checks, caller, late)
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline and await run_in_threadpool(_is_checking, caller, late):
            await asyncio.sleep(LOOK_SECONDS)
    now, warnings = await run_in_threadpool(_outcome, caller, late, is_served)
    current = [*now, *(repo for repo in remote if repo.id not in late)]
    return PollOutcome(current, [repo for repo in now if not _is_late(repo, LATE)], warnings)


def _is_late(repo: Repo, by: timedelta) -> bool:
    return repo.is_followed and repo.check_due_at is not None and repo.check_due_at < datetime.now(UTC) - by


def _request_checks(caller: Caller, repo_ids: list[int]) -> None:
    """A check that is waiting for its turn keeps its place."""
    with transaction(caller) as db:
        waiting = select(jobs.c.repo_id).where(among(jobs.c.repo_id, repo_ids), jobs.c.kind == CHECK.name)
        for repo_id in sorted(set(repo_ids) - set(db.scalars(waiting.where(jobs.c.state == "queued")))):
            enqueue(db, CHECK, repo_id)


def _is_checking(caller: Caller, repo_ids: list[int]) -> bool:
    due = (among(jobs.c.repo_id, repo_ids), jobs.c.kind == CHECK.name, jobs.c.due_at <= func.now())
    with transaction(caller) as db:
        return db.scalar(select(jobs.c.id).where(*due).limit(1)) is not None


def _outcome(caller: Caller, repo_ids: list[int], is_served: bool) -> tuple[list[Repo], list[str]]:
    with transaction(caller.tenant_id) as db:  # a key with grants does not see an organisation's webhook
        found = list_repos(db, among(repos.c.id, repo_ids))
        overdue = select(*repos.c["id", "name", "checked_at"]).order_by(repos.c.checked_at)
        overdue = overdue.where(among(repos.c.id, [repo.id for repo in found if _is_late(repo, OVERDUE)]))
        if not (rows := db.execute(overdue.where(~is_delivering()) if is_served else overdue).all()):
            return found, []
        polls = (among(jobs.c.repo_id, [row.id for row in rows]), jobs.c.kind.in_([CHECK.name, POLL.name]))
        reason = db.scalar(select(func.max(jobs.c.error)).where(*polls)) if is_served else None
    names = ", ".join(row.name for row in rows[:MOST_NAMED])
    if len(rows) > MOST_NAMED:
        names += f" and {len(rows) - MOST_NAMED:,} more"
    since = f" since {rows[0].checked_at:%Y-%m-%d %H:%M} UTC" if rows[0].checked_at else ""
    return found, [f"{names} may be out of date: not checked for new commits{since}. {reason or _INGEST_DOWN}"]
