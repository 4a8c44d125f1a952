"""Pools: the repositories that Postgres puts in each, and the workers that Redis says are alive."""

from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.dispatch import live_workers, redis
from gyrus_gateway.tenancy import operator_actions
from gyrus_gateway.tenancy.holders import Operator
from gyrus_shared.messages.operator import Moved, Placement, Pool, Pools
from gyrus_shared.queueing.calling import redis_explained
from gyrus_shared.queueing.queues import DEFAULT_POOL, queue_name, workers_key

SERVICES = ("ingest", "retrieve")


async def list_pools(operator: Operator) -> Pools:
    repos = {DEFAULT_POOL: 0} | await run_in_threadpool(operator_actions.repos_by_pool, operator)
    names = set(repos)
    with redis_explained():
        for start in (workers_key(queue_name(service, "")) for service in SERVICES):
            names |= {key.decode().removeprefix(start) async for key in redis().scan_iter(f"{start}*", count=1000)}
    pools = [await _pool(name, repos.get(name, 0)) for name in sorted(names)]
    return Pools(
        pools=[pool for pool in pools if pool.name in repos or pool.ingest_workers or pool.retrieve_workers],
        warnings=[warning for pool in pools if pool.repos for warning in _unserved(pool)],
    )


async def move(operator: Operator, to: Placement) -> Moved:
    warnings = _unserved(await _pool(to.pool, 1))
    await run_in_threadpool(operator_actions.move_repo, operator, to)
    return Moved(**dict(to), warnings=warnings)


async def _pool(name: str, repos: int) -> Pool:
    with redis_explained():
        ingest, retrieve = [len(await live_workers(queue_name(service, name))) for service in SERVICES]
    return Pool(name=name, repos=repos, ingest_workers=ingest, retrieve_workers=retrieve)


def _unserved(pool: Pool) -> list[str]:
    needs = (("ingest", pool.ingest_workers, "updated"), ("retrieve", pool.retrieve_workers, "searched"))
    return [
        f"Pool {pool.name} has no {service} worker, so its repositories cannot be {done}. "
        f"Run `gyrus serve {service} --pool {pool.name}`."
        for service, workers, done in needs
        if not workers
    ]
