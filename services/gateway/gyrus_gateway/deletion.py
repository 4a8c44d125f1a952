"""Removes what a deleted tenant leaves. Every step can be repeated, and its row goes last, as the reminder."""

from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.dispatch import dispatch, redis
from gyrus_gateway.tenancy import operator_actions
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, NotFound, Unavailable
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.removal import REMOVE, RemoveRepo
from gyrus_shared.queueing.calling import redis_explained


async def finish_deletion(tenant_id: int) -> list[str]:
    """What stands in the way; nothing once the tenant is gone."""
    caller, obstacles = Caller(tenant_id=tenant_id, role="admin"), dict[str, str]()
    # Only a repository's own pool can remove its mirror.
    for repo in await run_in_threadpool(_repos, tenant_id):
        if repo.pool not in obstacles:
            try:
                await dispatch(REMOVE, caller, RemoveRepo(repo=repo.name))
            except NotFound:
                pass  # another gateway was quicker
            except GyrusError as error:
                obstacles[repo.pool] = str(error)
    if obstacles:
        return list(obstacles.values())
    try:
        await _forget_in_redis(tenant_id)
    except Unavailable as error:
        return [str(error)]
    await run_in_threadpool(operator_actions.drop_deleted, tenant_id)
    return []


def _repos(tenant_id: int) -> list[Repo]:
    with transaction(tenant_id) as db:
        return list_repos(db)


async def _forget_in_redis(tenant_id: int) -> None:
    """In a tenant's Redis key, the first part that is a number is its id."""
    with redis_explained():
        async for key in redis().scan_iter(f"gyrus:*:{tenant_id}*", count=1000):
            if next((part for part in key.split(b":") if part.isdigit()), None) == b"%d" % tenant_id:
                await redis().unlink(key)
