"""Sends a look-up that may name several repositories. One worker answers for all of them."""

from typing import TypeVar

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.dispatch import dispatch_to_any
from gyrus_gateway.freshness import freshen, relay_fresh
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import Repo, find_repo, repos_named
from gyrus_shared.messages.calls import Call, Caller
from gyrus_shared.messages.lookups import Across, Reply
from gyrus_shared.messages.retrieve import MAX_REPOS
from gyrus_shared.queueing.queues import DEFAULT_POOL

Request = TypeVar("Request", bound=Across)
Answer = TypeVar("Answer", bound=Reply)


async def relay_across(call: Call[Request, Answer], caller: Caller, request: Request) -> Response:
    if request.repos is None:
        return await relay_fresh(call, caller, request)
    repos = await run_in_threadpool(_repos, caller, request.repo, request.repos)
    stale = await freshen(caller, repos[:MAX_REPOS])
    if len(repos) > MAX_REPOS:
        stale.append(f"Only the first {MAX_REPOS} repositories were checked for new commits just now.")
    # A pool of its own is asked first, since its repositories are the large ones.
    pools = sorted({repo.pool for repo in repos}, key=lambda pool: (pool == DEFAULT_POOL, pool))
    reply = await dispatch_to_any(call, caller, request, pools)
    reply.warnings += stale
    return Response(reply.model_dump_json(), media_type="application/json")


def _repos(caller: Caller, home: str | None, names: list[str]) -> list[Repo]:
    with transaction(caller, read_only=True) as db:
        first = [find_repo(db, home)] if home else []
        return [*first, *(repo for repo in repos_named(db, names) if repo.name != home)]
