"""Before a question is answered, a repository that may be behind its source catches up, or is named as stale."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.dispatch import dispatch, live_workers
from gyrus_gateway.late_polls import check_if_late
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, NotFound
from gyrus_shared.index.repos import Repo, find_repo, jobs_of
from gyrus_shared.messages import lookups
from gyrus_shared.messages.calls import Call, Caller, InRepo
from gyrus_shared.messages.repos import CHECK_REPOS, CheckReposRequest, Stage
from gyrus_shared.messages.retrieve import Retrieved
from gyrus_shared.queueing.calling import redis_explained
from gyrus_shared.queueing.queues import queue_name

Request = TypeVar("Request", bound=InRepo)
Reply = TypeVar("Reply", bound=lookups.Reply | Retrieved)

# After these the question is answered anyway, and retrieve says what is still being indexed.
WAIT_SECONDS = {Stage.TIP: 8, Stage.HISTORY: 2}
LOOK_SECONDS = 0.03

_UNCHECKED = "{repo} could not be checked for new commits, so it may be out of date. {cause}"
_NOT_FOLLOWED = {
    "missing": "{repo} is no longer listed by its forge, and is not kept up to date.",
    "excluded": "{repo} is now excluded from its organisation, and is not kept up to date.",
}


async def dispatch_fresh(call: Call[Request, Reply], caller: Caller, request: Request) -> Reply:
    repo = await run_in_threadpool(_find, caller, request.routed_by)
    warnings = await freshen(caller, [repo])
    reply = await dispatch(call, caller, request, repo.pool)
    reply.warnings.extend(warnings)
    return reply


async def freshen_one(caller: Caller, name: str | None) -> list[str]:
    return await freshen(caller, [await run_in_threadpool(_find, caller, name)])


async def freshen_if_named(caller: Caller, name: str | None) -> None:
    """For notes, which need no repository, and may be those of a removed one."""
    if name is not None:
        with suppress(NotFound):
            await freshen_one(caller, name)


async def freshen(caller: Caller, repos: Sequence[Repo]) -> list[str]:
    """Gives warnings. Whatever has happened to ingest, the question can still be asked."""
    local, remote = [repo for repo in repos if repo.is_local], [repo for repo in repos if not repo.is_local]
    causes = await _catch_up(caller, local) if local else {}
    remote, checked, overdue = await check_if_late(caller, remote)
    causes |= await _await_indexing(caller, checked)
    causes |= {repo.id: repo.check_error for repo in remote if repo.check_error and repo.is_followed}
    return [
        *overdue,
        *(_UNCHECKED.format(repo=repo.name, cause=causes[repo.id]) for repo in repos if repo.id in causes),
        *(_NOT_FOLLOWED[repo.upstream].format(repo=repo.name) for repo in repos if repo.upstream in _NOT_FOLLOWED),
    ]


def _find(caller: Caller, name: str | None) -> Repo:
    with transaction(caller) as db:
        return find_repo(db, name)


async def _catch_up(caller: Caller, repos: Sequence[Repo]) -> dict[int, str]:
    try:
        checked = await dispatch(CHECK_REPOS, caller, CheckReposRequest(repo_ids=[repo.id for repo in repos]))
    except GyrusError as error:
        return {repo.id: str(error) for repo in repos}
    return checked.errors | await _await_indexing(caller, [repo for repo in repos if repo.id in checked.indexing])


async def _await_indexing(caller: Caller, repos: Sequence[Repo]) -> dict[int, str]:
    """Gives why some are not being indexed."""
    causes, awaited = {}, []
    for repo in repos:
        if repo.tip:  # a first index may take long, and its caller is told so
            with redis_explained():
                is_served = await live_workers(queue_name("ingest", repo.pool))
            if is_served:
                awaited.append(repo.id)
            else:
                causes[repo.id] = f"Its pool, {repo.pool!r}, has no ingest worker."
    for stage, seconds in WAIT_SECONDS.items() if awaited else ():
        deadline = time.monotonic() + seconds
        while await run_in_threadpool(_is_under_way, caller, awaited, stage):
            if time.monotonic() > deadline:
                return causes
            await asyncio.sleep(LOOK_SECONDS)
    return causes


def _is_under_way(caller: Caller, repo_ids: list[int], stage: Stage) -> bool:
    with transaction(caller) as db:
        found = jobs_of(db, repo_ids).values()
    return any(job.stage == stage and job.unfinished and not job.error for jobs in found for job in jobs)
