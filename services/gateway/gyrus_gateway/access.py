"""Turns an API key into a caller."""

from typing import Annotated, get_args

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import text

from gyrus_shared.database import transaction
from gyrus_shared.errors import Forbidden, Unauthorized
from gyrus_shared.messages.calls import Caller, Role
from gyrus_shared.tenancy.keys import key_digest

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def authenticate(bearer: Bearer) -> Caller:
    if bearer is None:
        raise Unauthorized("An API key is needed: send `Authorization: Bearer KEY`, or set GYRUS_API_KEY.")
    with transaction(None) as db:
        find = text("SELECT * FROM find_api_key(:digest)")
        key = db.execute(find, {"digest": key_digest(bearer.credentials)}).first()
    if key is None:
        raise Unauthorized("This API key is not valid here.")
    return Caller.model_validate(key, from_attributes=True)


Authenticated = Annotated[Caller, Depends(authenticate)]


def require(caller: Caller, role: Role) -> Caller:
    if get_args(Role).index(caller.role) < get_args(Role).index(role):
        raise Forbidden(f"This needs a key with the {role} role, and this one has {caller.role}. Ask an admin.")
    return caller


def _may_write(caller: Authenticated) -> Caller:
    return require(caller, "write")


def _may_administer(caller: Authenticated) -> Caller:
    return require(caller, "admin")


MayWrite = Annotated[Caller, Depends(_may_write)]
MayAdminister = Annotated[Caller, Depends(_may_administer)]
