"""The state of every pool, read from Postgres and Redis at each scrape. Every gateway reports the same figures."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from prometheus_client.core import GaugeMetricFamily as Family
from prometheus_client.registry import Collector
from redis import RedisError
from sqlalchemy import Row, text

from gyrus_gateway.pools import SERVICES as POOLED
from gyrus_gateway.routes.health import needed_workers
from gyrus_shared.database import transaction
from gyrus_shared.errors import Unavailable
from gyrus_shared.messages.repos import Stage
from gyrus_shared.queueing import backlog, queues


class PoolMetrics(Collector):
    def describe(self) -> list[Family]:
        return []  # or registering would collect

    def collect(self) -> Iterator[Family]:
        answers = Family("gyrus_server_up", "Whether the gateway reaches it", labels=["server"])
        pools = {queues.DEFAULT_POOL}
        try:
            with transaction(None) as db:
                rows = db.execute(text("SELECT * FROM pool_backlogs()")).all()
            pools |= {row.pool for row in rows}
            yield from _jobs(pools, rows)
            answers.add_metric(["postgres"], 1)
        except Unavailable:
            answers.add_metric(["postgres"], 0)
        try:
            yield from _queues(pools)
            answers.add_metric(["redis"], 1)
        except RedisError:
            answers.add_metric(["redis"], 0)
        yield answers


def _jobs(pools: Iterable[str], rows: Sequence[Row[Any]]) -> list[Family]:
    repos = Family("gyrus_pool_repos", "Repositories in a pool", labels=["pool"])
    jobs = Family("gyrus_jobs", "Indexing jobs that are not done", labels=["pool", "stage", "state"])
    lag = Family("gyrus_index_lag_seconds", "The longest that a repository has been behind", labels=["pool", "stage"])
    sizes, work = {row.pool: row.repos for row in rows}, {(row.pool, row.stage): row for row in rows}
    for pool in pools:
        repos.add_metric([pool], sizes.get(pool, 0))
        for stage in Stage:
            row = work.get((pool, stage))
            jobs.add_metric([pool, stage, "queued"], row.queued if row else 0)
            jobs.add_metric([pool, stage, "failed"], row.failed if row else 0)
            lag.add_metric([pool, stage], (row and row.lag) or 0)
    return [repos, jobs, lag]


def _queues(pools: Iterable[str]) -> list[Family]:
    """Only those that something depends on, so that no workers is always a fault."""
    workers = Family("gyrus_workers", "Workers with a heartbeat", labels=["queue", "pool"])
    depth = Family("gyrus_queue_depth", "Calls that wait for a thread", labels=["queue", "pool"])
    age = Family("gyrus_queue_age_seconds", "How long the oldest of them has waited", labels=["queue", "pool"])
    now = queues.now()
    for service in needed_workers():
        for pool in pools if service in POOLED else [queues.DEFAULT_POOL]:
            queue = queues.queue_name(service, pool)
            workers.add_metric([service, pool], queues.redis().zcount(*queues.live_range(queue, int(now))))
            calls, seconds = backlog.depth_and_age(queue, now)
            depth.add_metric([service, pool], calls)
            age.add_metric([service, pool], seconds)
    return [workers, depth, age]
