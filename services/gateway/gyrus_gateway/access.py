"""Turns an API key or an access token into a caller, or an operator."""

import re
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from gyrus_gateway.audit import HOLDER
from gyrus_gateway.limits import count_request
from gyrus_gateway.oauth.scopes import ROLES, scope_of
from gyrus_gateway.tenancy.holders import KeyHolder, Operator, find_holder
from gyrus_shared.errors import Forbidden, Unauthorized
from gyrus_shared.messages.calls import Caller, Role
from gyrus_shared.rest import LOCAL_ONLY_HEADER
from gyrus_shared.tenancy.keys import key_digest

KEY_DIGEST = "gyrus.key_digest"  # in a request's scope: stands in for a bearer, for one who has signed in
THROUGH_MCP = "gyrus.through_mcp"  # in a request's scope: it is to /mcp, or a tool has made it
_WAIT = re.compile(r"\bwait=([0-9]{1,6})\b")  # RFC 7240, which has a server ignore what it cannot read

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def identify(request: Request, bearer: Bearer) -> KeyHolder | Operator:
    digest = key_digest(bearer.credentials) if bearer else request.scope.get(KEY_DIGEST)
    if digest is None:
        raise Unauthorized("An API key is needed: send `Authorization: Bearer KEY`, or set GYRUS_API_KEY.")
    if (holder := await run_in_threadpool(find_holder, digest)) is None:
        raise Unauthorized("This API key is not valid here: it is wrong, expired or revoked.")
    if isinstance(holder, KeyHolder) and holder.audience not in (
        None,
        "mcp" if THROUGH_MCP in request.scope else "api",
    ):
        raise Unauthorized(f"This token was issued for /{holder.audience} alone.")
    return holder


Identified = Annotated[KeyHolder | Operator, Depends(identify)]


async def admit(request: Request, holder: Identified) -> KeyHolder | Operator:
    """Counts the request against its limits, and has it audited."""
    refusal = await count_request(holder) if isinstance(holder, KeyHolder) else None
    if not (refusal and refusal.is_repeat):  # or a client that ignores its limit could fill the audit log
        request.scope[HOLDER] = holder
    if refusal:
        raise refusal.error
    return holder


AnyKey = Annotated[KeyHolder | Operator, Depends(admit)]


async def authenticate(request: Request, holder: AnyKey) -> Caller:
    caller = caller_of(holder)
    if wait := _WAIT.search(request.headers.get("Prefer", "")):
        caller = caller.model_copy(update={"max_wait": int(wait[1])})
    return caller.model_copy(update={"local_only": True}) if LOCAL_ONLY_HEADER in request.headers else caller


def caller_of(holder: KeyHolder | Operator) -> Caller:
    if isinstance(holder, Operator):
        raise Forbidden("An operator's key manages tenants and pools, and opens no tenant. Use a tenant's key.")
    return holder.caller


async def authenticate_operator(holder: AnyKey) -> Operator:
    if not isinstance(holder, Operator):
        raise Forbidden("This needs an operator's key, which `gyrus admin bootstrap` makes on the server.")
    return holder


Authenticated = Annotated[Caller, Depends(authenticate)]
MayOperate = Annotated[Operator, Depends(authenticate_operator)]


def require(caller: Caller, role: Role) -> Caller:
    if ROLES.index(caller.role) < ROLES.index(role):
        raise Forbidden(f"This needs a key with the {role} role, and this one has {caller.role}. Ask an admin.")
    return caller


def check_scope(holder: KeyHolder | Operator, role: Role, resource_metadata: str | None = None) -> None:
    """Refuses a token that only its scope keeps from this role, so that its client can ask for more."""
    if isinstance(holder, KeyHolder) and ROLES.index(holder.caller.role) < ROLES.index(role) <= ROLES.index(
        holder.key_role
    ):
        headers = challenge(error="insufficient_scope", scope=scope_of(role), resource_metadata=resource_metadata)
        raise HTTPException(403, f"This needs a token with the scope {role}. Sign in again, and allow that.", headers)


def challenge(**parameters: str | None) -> dict[str, str]:
    named = ", ".join(f'{name}="{value}"' for name, value in parameters.items() if value)
    return {"WWW-Authenticate": f"Bearer {named}"}


async def _may_write(caller: Authenticated, holder: Identified) -> Caller:
    check_scope(holder, "write")
    return require(caller, "write")


async def _may_administer(caller: Authenticated, holder: Identified) -> Caller:
    check_scope(holder, "admin")
    return require(caller, "admin")


MayWrite = Annotated[Caller, Depends(_may_write)]
MayAdminister = Annotated[Caller, Depends(_may_administer)]


def over_every_repository(caller: MayAdminister) -> Caller:
    if caller.repo_ids is not None:
        raise Forbidden("This needs a key that is not limited to some repositories.")
    return caller


MayManage = Annotated[Caller, Depends(over_every_repository)]
