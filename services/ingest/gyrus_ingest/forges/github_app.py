"""A GitHub App proves itself with its private key, and is given a token for one organisation that lasts an hour."""

import time
from urllib.parse import quote

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey
from pydantic import BaseModel

from gyrus_ingest.forges.client import ForgeClient, ForgeError, NotOnForge
from gyrus_shared.cache import Cache
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.credentials import AppKey, Credential
from gyrus_shared.forges.places import GIT_USERNAMES
from gyrus_shared.messages.organisations import Token
from gyrus_shared.outbound.errors import ErrorKind

RENEWAL_SECONDS = 30 * 60  # so a token always has half an hour left when work starts with it
CLOCK_SKEW_SECONDS = 60
ASSERTION_SECONDS = 8 * 60  # GitHub allows ten minutes

_tokens: Cache[tuple[int | None, AppKey, int], Credential] = Cache(1000)


class _Installation(BaseModel):
    id: int


class _AccessToken(BaseModel):
    token: Token


def usable(stored: Credential | AppKey | None, tenant_id: int | None) -> Credential | None:
    """A token as it is, or an app's current one. This may ask the forge, so call it outside a transaction."""
    if not isinstance(stored, AppKey):
        return stored
    period = int(time.time() // RENEWAL_SECONDS)
    return _tokens.get_or_make((tenant_id, stored, period), lambda: _new_token(stored, tenant_id))


def _new_token(app: AppKey, tenant_id: int | None) -> Credential:
    username = GIT_USERNAMES["github"]
    client = ForgeClient(app.place, tenant_id, Credential(username, _assertion(app), app.app_id))
    try:
        reply = client.send("POST", f"app/installations/{_installation(client).id}/access_tokens")
    except NotOnForge:
        raise BadInput(f"The GitHub App {app.app_id} is not installed on {app.place.url}.") from None
    except ForgeError as error:
        if error.kind == ErrorKind.BAD_KEY:
            raise BadInput(f"{app.place.api_url} does not accept this key for the app {app.app_id} (401).") from None
        raise
    return Credential(username, client.parse(reply, _AccessToken).token, app.app_id)


def _installation(client: ForgeClient) -> _Installation:
    owner = quote(client.place.path, safe="")
    try:
        return client.get(f"orgs/{owner}/installation", _Installation)
    except NotOnForge:
        return client.get(f"users/{owner}/installation", _Installation)


def _assertion(app: AppKey) -> str:
    now = int(time.time())
    claims = {"iss": app.app_id, "iat": now - CLOCK_SKEW_SECONDS, "exp": now + ASSERTION_SECONDS}
    try:
        return jwt.encode({"alg": "RS256"}, claims, RSAKey.import_key(app.private_key))
    except (JoseError, ValueError, TypeError):
        raise BadInput("The app's key must be the RSA private key that GitHub gave you, as its .pem file.") from None
