"""Any OpenID Connect provider, found by discovery."""

import threading
from dataclasses import dataclass
from typing import Any

from authlib.oauth2.claims import ClaimsOption
from authlib.oidc.core import CodeIDToken
from cachetools import TTLCache, cached
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import BaseModel, ValidationError

from gyrus_gateway.identity.provider import Endpoints, GrantRevoked, IdentityProvider, Person, Tokens
from gyrus_shared.errors import Unauthorized, Unavailable

DISCOVERY_SECONDS = 600
CLOCK_SKEW_SECONDS = 60

_SIGNATURES = JWSRegistry(
    algorithms=[*(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)), "EdDSA", "Ed25519"],
    strict_check_header=False,
)
_GOOGLE, _ENTRA = "https://accounts.google.com", "https://login.microsoftonline.com/"

Claims = dict[str, Any]


class Discovery(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    scopes_supported: list[str] = []
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


@dataclass(frozen=True)
class OpenIdProvider(IdentityProvider):
    name = "oidc"
    groups_claim: str

    def endpoints(self) -> Endpoints:
        found = _discover(self)
        optional = [scope for scope in ("groups", "offline_access") if scope in found.scopes_supported]
        takes_basic = "client_secret_basic" in found.token_endpoint_auth_methods_supported
        # The standard gives a refresh token only after a prompt. Entra needs none, and would send it to an admin.
        parameters = {} if self.issuer.startswith(_ENTRA) else {"prompt": "consent"}
        return Endpoints(
            found.authorization_endpoint,
            found.token_endpoint,
            " ".join(["openid", "email", "profile", *optional]),
            "client_secret_basic" if takes_basic else "client_secret_post",
            parameters | ({"access_type": "offline"} if self.issuer == _GOOGLE else {}),
        )

    def can_ask_again(self, tokens: Tokens) -> bool:
        return tokens.refresh_token is not None

    def describe(self, tokens: Tokens, nonce: str | None = None) -> Person:
        """Providers differ in which claims they put in the ID token, and which they keep for the userinfo endpoint."""
        if nonce and not tokens.id_token:
            raise Unauthorized(f"{self.title} gave no ID token.")
        sources = [self._verified(tokens.id_token, tokens.access_token, nonce)] if tokens.id_token else []
        if userinfo := _discover(self).userinfo_endpoint:
            sources.append(self.get(userinfo, tokens))
        if not (sources and all(isinstance(each, dict) and isinstance(each.get("sub"), str) for each in sources)):
            raise Unavailable(f"{self.title} did not say who has signed in.")
        if len({each["sub"] for each in sources}) > 1:
            raise GrantRevoked(f"{self.title} named two different people.")
        claims = sources[0] | sources[-1]
        address = next(filter(None, map(self._verified_address, sources)), None)
        # An address that is not verified must not look like one.
        login = str(claims.get("preferred_username") or claims.get("email") or claims["sub"]).partition("@")[0]
        groups = claims.get(self.groups_claim)
        return Person(
            self.issuer,
            claims["sub"],
            address or login,
            address and address.rpartition("@")[2],
            tuple(each for each in (groups if isinstance(groups, list) else [groups]) if isinstance(each, str)),
        )

    def _verified(self, id_token: str, access_token: str, nonce: str | None) -> Claims:
        found = _discover(self)
        options: dict[str, ClaimsOption] = {"iss": {"essential": True, "value": found.issuer}}
        expected = {"client_id": self.client_id, "nonce": nonce, "access_token": access_token}
        keys = self.get(found.jwks_uri)  # each time, so that a key that was withdrawn stops at once
        try:
            token = jwt.decode(id_token, KeySet.import_key_set(keys), registry=_SIGNATURES)
            CodeIDToken(token.claims, token.header, options, expected).validate(leeway=CLOCK_SKEW_SECONDS)
        except (JoseError, ValueError, KeyError) as error:
            raise Unauthorized(f"The ID token from {self.title} is not valid: {error}") from None
        return token.claims

    def _verified_address(self, claims: Claims) -> str | None:
        address = claims.get("email")
        if not (isinstance(address, str) and address.isascii() and address.count("@") == 1):
            return None
        # A personal Google account can have a company's address, and keeps it after its owner leaves.
        is_personal = self.issuer == _GOOGLE and not claims.get("hd")
        return address.lower() if claims.get("email_verified") in (True, "true") and not is_personal else None


@cached(TTLCache(maxsize=1, ttl=DISCOVERY_SECONDS), lock=threading.Lock())
def _discover(provider: OpenIdProvider) -> Discovery:
    url = f"{provider.issuer}/.well-known/openid-configuration"
    try:
        found = Discovery.model_validate(provider.get(url))
    except ValidationError:
        raise Unavailable(f"{url} is not an OpenID provider's configuration. Check GYRUS_OIDC_ISSUER.") from None
    if found.issuer.rstrip("/") != provider.issuer:
        raise Unavailable(f"GYRUS_OIDC_ISSUER must be the issuer that the provider names: {found.issuer}.")
    return found
