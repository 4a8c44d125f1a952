"""Before a question is answered, a repository that may be behind its source catches up, or is named as stale."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.dispatch import dispatch, dispatch_for_json, live_workers
from gyrus_gateway.late_polls import check_if_late
from gyrus_shared.cache import Cache
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, NotFound
from gyrus_shared.index.repos import Repo, find_repo, jobs_of
from gyrus_shared.messages import lookups
from gyrus_shared.messages.calls import Call, Caller, InRepo
from gyrus_shared.messages.repos import CHECK_REPOS, CheckReposRequest, Stage
from gyrus_shared.messages.retrieve import Retrieved
from gyrus_shared.queueing.calling import redis_explained
from gyrus_shared.queueing.queues import queue_name
from gyrus_shared.ref_stamps import stamp_of_local

Request = TypeVar("Request", bound=InRepo)
Reply = TypeVar("Reply", bound=lookups.Reply | Retrieved)

# After these the question is answered anyway, and retrieve says what is still being indexed.
WAIT_SECONDS = {Stage.TIP: 8, Stage.HISTORY: 2}
LOOK_SECONDS = 0.02

_UNCHECKED = "{repo} could not be checked for new commits, so it may be out of date. {cause}"
_NOT_FOLLOWED = {
    "missing": "{repo} is no longer listed by its forge, and is not kept up to date.",
    "excluded": "{repo} is now excluded from its organisation, and is not kept up to date.",
}


# By tenant, repository and source: the stamp with which ingest last found it up to date.
_stamps = Cache[tuple[int, int, str], str](20_000)


async def dispatch_fresh(call: Call[Request, Reply], caller: Caller, request: Request) -> Reply:
    return cast(Reply, call.reply.model_validate_json(await _json_reply(call, caller, request)))


async def relay_fresh(call: Call[Request, Reply], caller: Caller, request: Request) -> Response:
    """The same for a route that adds nothing, so the worker's JSON goes out as it came."""
    return Response(await _json_reply(call, caller, request), media_type="application/json")


async def _json_reply(call: Call[Request, Reply], caller: Caller, request: Request) -> str:
    repo, warnings = await _freshened(caller, request.routed_by)
    body = await dispatch_for_json(call, caller, request, repo.pool)
    if not warnings:
        return body
    reply = call.reply.model_validate_json(body)
    reply.warnings.extend(warnings)
    return reply.model_dump_json()


async def freshen_one(caller: Caller, name: str | None) -> list[str]:
    return (await _freshened(caller, name))[1]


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


async def _freshened(caller: Caller, name: str | None) -> tuple[Repo, list[str]]:
    def find() -> tuple[Repo, bool]:
        with transaction(caller) as db:
            repo = find_repo(db, name)
        return repo, _is_unchanged(repo)

    repo, is_unchanged = await run_in_threadpool(find)
    return repo, [] if is_unchanged else await freshen(caller, [repo])


def _is_unchanged(repo: Repo) -> bool:
    """Spares the call to ingest where the gateway sees the same folder, as on a laptop."""
    stamp = _stamps.get((repo.tenant_id, repo.id, repo.source))
    return stamp is not None and not repo.check_error and stamp == stamp_of_local(Path(repo.source))


async def _catch_up(caller: Caller, repos: Sequence[Repo]) -> dict[int, str]:
    try:
        checked = await dispatch(CHECK_REPOS, caller, CheckReposRequest(repo_ids=[repo.id for repo in repos]))
    except GyrusError as error:
        return {repo.id: str(error) for repo in repos}
    for repo in (repo for repo in repos if repo.id in checked.stamps):
        _stamps.put((repo.tenant_id, repo.id, repo.source), checked.stamps[repo.id])
    return checked.errors | await _await_indexing(caller, [repo for repo in repos if repo.id in checked.indexing])


async def _await_indexing(caller: Caller, repos: Sequence[Repo]) -> dict[int, str]:
    """Gives why some are not being indexed."""
    causes, awaited = {}, []
    for repo in repos:
        if repo.tip and repo.formats:  # a first index may take long, and its caller is told so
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
