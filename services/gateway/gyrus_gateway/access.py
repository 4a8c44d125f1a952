"""Turns an API key into a caller, or an operator."""

import re
from typing import Annotated, get_args

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from gyrus_gateway.audit import HOLDER
from gyrus_gateway.limits import take_turn
from gyrus_gateway.tenancy.holders import Holder, Operator, find_holder
from gyrus_shared.errors import Forbidden, Unauthorized
from gyrus_shared.messages.calls import Caller, Role
from gyrus_shared.rest import LOCAL_ONLY_HEADER
from gyrus_shared.tenancy.keys import key_digest

KEY_DIGEST = "gyrus.key_digest"  # in a request's scope: stands in for a bearer, for one who has signed in
_WAIT = re.compile(r"\bwait=([0-9]{1,6})\b")  # RFC 7240, which has a server ignore what it cannot read

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def identify(request: Request, bearer: Bearer) -> Holder | Operator:
    digest = key_digest(bearer.credentials) if bearer else request.scope.get(KEY_DIGEST)
    if digest is None:
        raise Unauthorized("An API key is needed: send `Authorization: Bearer KEY`, or set GYRUS_API_KEY.")
    if (holder := await run_in_threadpool(find_holder, digest)) is None:
        raise Unauthorized("This API key is not valid here: it is wrong, expired or revoked.")
    return holder


Identified = Annotated[Holder | Operator, Depends(identify)]


async def admit(request: Request, holder: Identified) -> Holder | Operator:
    """Counts the request against its limits, and has it audited."""
    refusal = await take_turn(holder) if isinstance(holder, Holder) else None
    if not (refusal and refusal.is_repeat):  # or a client that ignores its limit could fill the audit log
        request.scope[HOLDER] = holder
    if refusal:
        raise refusal.error
    return holder


AnyKey = Annotated[Holder | Operator, Depends(admit)]


async def authenticate(request: Request, holder: AnyKey) -> Caller:
    caller = _caller(holder)
    if wait := _WAIT.search(request.headers.get("Prefer", "")):
        caller = caller.model_copy(update={"patience": int(wait[1])})
    return caller.model_copy(update={"local_only": True}) if LOCAL_ONLY_HEADER in request.headers else caller


async def check_key(holder: Identified) -> Caller:
    """Neither counts nor audits: for a route whose work passes through others, which do."""
    return _caller(holder)


def _caller(holder: Holder | Operator) -> Caller:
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
    if get_args(Role).index(caller.role) < get_args(Role).index(role):
        raise Forbidden(f"This needs a key with the {role} role, and this one has {caller.role}. Ask an admin.")
    return caller


async def _may_write(caller: Authenticated) -> Caller:
    return require(caller, "write")


async def _may_administer(caller: Authenticated) -> Caller:
    return require(caller, "admin")


MayWrite = Annotated[Caller, Depends(_may_write)]
MayAdminister = Annotated[Caller, Depends(_may_administer)]


def over_every_repository(caller: MayAdminister) -> Caller:
    if caller.repo_ids is not None:
        raise Forbidden("This needs a key that is not limited to some repositories.")
    return caller


MayManage = Annotated[Caller, Depends(over_every_repository)]
