"""Turns an API key into a caller."""

from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import text

from gyrus_shared.database import transaction
from gyrus_shared.errors import Unauthorized
from gyrus_shared.keys import key_digest
from gyrus_shared.messages.calls import Caller

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def authenticate(bearer: Bearer) -> Caller:
    if bearer is None:
        raise Unauthorized("An API key is needed: send `Authorization: Bearer KEY`, or set GYRUS_API_KEY.")
    with transaction(None) as db:
        find = text("SELECT tenant_id, key_id FROM find_api_key(:digest)")
        key = db.execute(find, {"digest": key_digest(bearer.credentials)}).first()
    if key is None:
        raise Unauthorized("This API key is not valid here.")
    return Caller(tenant_id=key.tenant_id, key_id=key.key_id)


Authenticated = Annotated[Caller, Depends(authenticate)]
