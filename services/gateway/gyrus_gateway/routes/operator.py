"""What an operator's key does: tenants, quotas and pools. No route here gives any tenant's content."""

from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from gyrus_gateway import audit, pools
from gyrus_gateway.access import MayOperate
from gyrus_gateway.deletion import finish_deletion
from gyrus_gateway.tenancy import operator_actions
from gyrus_gateway.tenancy.audit_log import operator_log
from gyrus_shared.messages import operator as messages
from gyrus_shared.messages.access import AuditPage, EntryQuery, Paging
from gyrus_shared.messages.calls import Name

router = APIRouter(prefix="/operator", tags=["operator"])

DELETION_SECONDS = 30  # after that, upkeep goes on with it


@router.get("/tenants")
def list_tenants(operator: MayOperate, page: Annotated[Paging, Query()]) -> messages.TenantPage:
    return operator_actions.list_tenants(operator, page)


@router.post("/tenants", status_code=201)
def create_tenant(
    operator: MayOperate, request: messages.TenantRequest, http: Request, response: Response
) -> messages.NewTenant:
    """A tenant, and its first admin key. That key is shown this once, and an operator cannot make another."""
    http.scope[audit.OUTCOME] = {"tenant": request.name}
    response.headers["Cache-Control"] = "no-store"
    return operator_actions.create_tenant(operator, request)


@router.get("/tenants/{tenant}")
def show_tenant(operator: MayOperate, tenant: Name) -> messages.Tenant:
    return operator_actions.find_tenant(operator, tenant)


@router.patch("/tenants/{tenant}")
def change_tenant(operator: MayOperate, tenant: Name, change: messages.TenantChange) -> messages.Tenant:
    """Set its quotas, its spend cap, and where it may index from."""
    return operator_actions.change_tenant(operator, tenant, change)


@router.delete("/tenants/{tenant}", responses={202: {"model": messages.Deletion}})
async def delete_tenant(operator: MayOperate, tenant: Name, response: Response) -> messages.Deletion:
    """Stop its keys at once, and remove all its data. A 202 says that the removal goes on after the reply."""
    tenant_id = await run_in_threadpool(operator_actions.mark_deleted, operator, tenant)
    obstacles = ["Its repositories are still being removed."]
    with anyio.move_on_after(DELETION_SECONDS):
        obstacles = await finish_deletion(tenant_id)
    response.status_code = 202 if obstacles else 200
    return messages.Deletion(name=tenant, done=not obstacles, warnings=obstacles)


@router.get("/pools")
async def list_pools(operator: MayOperate) -> messages.Pools:
    """Every pool that has a repository or a live worker."""
    return await pools.list_pools(operator)


@router.get("/repos")
def list_placements(operator: MayOperate, query: Annotated[messages.PlacementQuery, Query()]) -> messages.PlacementPage:
    """Which pool serves each repository."""
    return operator_actions.list_placements(operator, query)


@router.patch("/tenants/{tenant}/repos/{repo}")
async def move_repo(operator: MayOperate, tenant: Name, repo: Name, move: messages.Move) -> messages.Moved:
    """Move a repository to a pool, while it serves. It warns if that pool lacks a worker."""
    return await pools.move(operator, messages.Placement(tenant=tenant, repo=repo, pool=move.pool))


@router.get("/audit")
def operator_audit_log(operator: MayOperate, query: Annotated[EntryQuery, Query()]) -> AuditPage:
    """What operators and the database's owner did. A tenant's own log is its admins' alone."""
    return operator_log(operator, query)
