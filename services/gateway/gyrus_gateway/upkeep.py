"""What the gateway does between requests. Any replica may do any of it, twice."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gyrus_gateway import audit
from gyrus_gateway.answers import clear_answers
from gyrus_gateway.deletion import finish_deletion
from gyrus_gateway.identity.checks import check_identities
from gyrus_gateway.identity.setup import identity_providers
from gyrus_gateway.tenancy.audit_log import prune
from gyrus_gateway.tenancy.operator_actions import deleted_tenants
from gyrus_shared.queueing.periodic import Every, repeating

DELETION_SECONDS = 10
PRUNE_SECONDS = 60
IDENTITY_SECONDS = 2
IDENTITY_THREADS = 4  # each waits on the provider, and thousands of members must be checked within an hour


@asynccontextmanager
async def running_upkeep() -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()

    def flush_audit_log() -> None:
        asyncio.run_coroutine_threadsafe(audit.flush(), loop).result()

    def finish_deletions() -> None:
        for tenant_id in deleted_tenants():
            asyncio.run_coroutine_threadsafe(finish_deletion(tenant_id), loop).result()

    tasks = [
        Every(audit.FLUSH_SECONDS, flush_audit_log),
        Every(DELETION_SECONDS, finish_deletions),
        Every(PRUNE_SECONDS, prune),
        Every(PRUNE_SECONDS, clear_answers),
    ]
    if identity_providers():
        tasks += [Every(IDENTITY_SECONDS, check_identities)] * IDENTITY_THREADS
    with repeating(tasks):
        yield
    await audit.flush()  # which waits for a flush that is under way
