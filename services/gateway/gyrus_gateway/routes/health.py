"""Whether the gateway can reach what it needs. No key is needed, and nothing about any tenant is told."""

import asyncio

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from gyrus_gateway import audit
from gyrus_gateway.dispatch import live_workers
from gyrus_shared.database import transaction
from gyrus_shared.errors import Unavailable
from gyrus_shared.providers import providers
from gyrus_shared.queueing.calling import redis_explained
from gyrus_shared.queueing.queues import DEFAULT_POOL, queue_name

router = APIRouter(tags=["health"])

ESSENTIAL = ("disk", "postgres", "redis", "ingest", "retrieve")  # questions get their evidence without the rest
WORKERS = ("ingest", "retrieve", "review", "memory")
OPTIONAL = ("judge", "writer")  # counted when configured


class Health(BaseModel):
    status: str
    checks: dict[str, bool]
    detail: str | None = None


@router.get("/health", response_model_exclude_none=True, responses={503: {"model": Health}})
async def health(response: Response) -> Health:
    postgres, queues = await asyncio.gather(run_in_threadpool(_postgres_answers), _check_queues())
    full_disk = audit.full_disk()
    checks = {"disk": not full_disk, "postgres": postgres, **queues}
    if down := [name for name, up in checks.items() if not up]:
        degraded = set(down).isdisjoint(ESSENTIAL)  # a load balancer must not take the gateway out for those
        response.status_code = 200 if degraded else 503
        detail = str(full_disk) if full_disk else f"Not answering: {', '.join(down)}."
        return Health(status="degraded" if degraded else "down", checks=checks, detail=detail)
    return Health(status="ok", checks=checks)


def needed_workers() -> list[str]:
    return [*WORKERS, *(each.role for each in providers() if each.role in OPTIONAL)]


async def _check_queues() -> dict[str, bool]:
    workers = needed_workers()
    try:
        with redis_explained():
            live = {name: bool(await live_workers(queue_name(name, DEFAULT_POOL))) for name in workers}
    except Unavailable:
        return dict.fromkeys(("redis", *workers), False)
    return {"redis": True, **live}


def _postgres_answers() -> bool:
    try:
        with transaction(None):
            return True
    except Unavailable:
        return False
