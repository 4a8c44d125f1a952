"""What the gateway does between requests. Any replica may do any of it, twice."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import anyio
import structlog
from fastapi.concurrency import run_in_threadpool

from gyrus_gateway import audit
from gyrus_gateway.deletion import finish_deletion
from gyrus_gateway.tenancy.audit_log import prune
from gyrus_gateway.tenancy.operating import deleted_tenants
from gyrus_shared.errors import Unavailable

log = structlog.get_logger()

DELETION_SECONDS = 10
PRUNE_SECONDS = 60


@asynccontextmanager
async def running_upkeep() -> AsyncIterator[None]:
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_every, audit.FLUSH_SECONDS, _flush_audit_log)
        tasks.start_soon(_every, DELETION_SECONDS, _finish_deletions)
        tasks.start_soon(_every, PRUNE_SECONDS, _prune_audit_log)
        yield
        tasks.cancel_scope.cancel()
    await audit.flush()


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await anyio.sleep(seconds)
        try:
            await chore()
        except Unavailable:
            pass  # /health reports an outage
        except Exception:
            log.exception("upkeep failed", chore=chore.__name__)


async def _flush_audit_log() -> None:
    with anyio.CancelScope(shield=True):  # stopping halfway would drop the batch
        await audit.flush()


async def _finish_deletions() -> None:
    for tenant_id in await run_in_threadpool(deleted_tenants):
        await finish_deletion(tenant_id)


async def _prune_audit_log() -> None:
    await run_in_threadpool(prune)
