"""A tenant's keys and members, and its audit log."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from gyrus_gateway import audit
from gyrus_gateway.access import MayAdminister
from gyrus_gateway.tenancy import keyring, members
from gyrus_gateway.tenancy.audit_log import tenant_log
from gyrus_shared.messages import access
from gyrus_shared.messages.calls import Name

router = APIRouter(tags=["access"])

KeyId = Annotated[int, Path(ge=1, le=2**31 - 1)]
Force = Annotated[bool, Query(description="Even if it leaves no lasting admin key for every repository.")]


@router.get("/keys")
def list_keys(caller: MayAdminister, query: Annotated[access.KeyQuery, Query()]) -> access.KeyPage:
    """An admin with grants sees only the keys whose grants lie within its own."""
    return keyring.list_keys(caller, query)


@router.post("/keys", status_code=201)
def create_key(caller: MayAdminister, request: access.KeyRequest, http: Request, response: Response) -> access.NewKey:
    """A key for a member, new or not. It is shown this once, and opens that member's private notes."""
    key = keyring.create_key(caller, request)
    http.scope[audit.OUTCOME] = {"key_id": key.id, "role": key.role}
    response.headers["Cache-Control"] = "no-store"
    return key


@router.patch("/keys/{key_id}")
def change_key(
    caller: MayAdminister, key_id: KeyId, change: access.KeyChange, http: Request, force: Force = False
) -> access.Key:
    """Change a key's role, grants, expiry or limits. Its next request sees the change."""
    key = keyring.change_key(caller, key_id, change, force=force)
    http.scope[audit.OUTCOME] = {"member": key.member}
    return key


@router.delete("/keys/{key_id}")
def revoke_key(caller: MayAdminister, key_id: KeyId, http: Request, force: Force = False) -> access.Key:
    """Stop a key at once, and for good."""
    key = keyring.revoke_key(caller, key_id, force=force)
    http.scope[audit.OUTCOME] = {"member": key.member}
    return key


@router.get("/members")
def list_members(caller: MayAdminister, page: Annotated[access.Paging, Query()]) -> access.MemberPage:
    return members.list_members(caller, page)


@router.delete("/members/{member}")
def remove_member(caller: MayAdminister, member: Name, force: Force = False) -> access.Member:
    """Revoke all of a member's keys. The notes that they shared stay."""
    return members.remove_member(caller, member, force=force)


@router.get("/audit")
async def audit_log(caller: MayAdminister, query: Annotated[access.AuditQuery, Query()]) -> access.AuditPage:
    """Who asked what. An admin with grants sees only what was answered to keys within them."""
    await audit.flush()
    return await run_in_threadpool(tenant_log, caller, query)
