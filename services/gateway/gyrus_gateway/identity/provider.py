"""The authorization code flow with PKCE, as a client of whoever vouches for people."""

import secrets
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import httpx
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from pydantic import BaseModel, Field, ValidationError

from gyrus_shared.errors import Unauthorized, Unavailable
from gyrus_shared.outbound.clients import http_client

TIMEOUT_SECONDS = 10
_DEAD_GRANT = ("invalid_grant", "bad_verification_code", "bad_refresh_token")  # the last two are GitHub's

ProviderName = Literal["oidc", "forge"]


class GrantRevoked(Unauthorized):
    """The provider says that a code or token is no longer good, as opposed to failing to answer."""


@dataclass(frozen=True)
class Person:
    issuer: str
    subject: str
    name: str
    domain: str | None = None  # of a verified address
    groups: tuple[str, ...] = ()
    group_ids: dict[str, int] = field(default_factory=dict)  # on a forge, by name in lower case


class Tokens(BaseModel):
    access_token: str = Field(repr=False)
    refresh_token: str | None = Field(None, repr=False)
    id_token: str | None = Field(None, exclude=True, repr=False)


class Attempt(BaseModel):
    """What must be remembered while a browser is away at the provider."""

    provider: ProviderName
    redirect_uri: str
    started_at: float
    state: str = Field(default_factory=secrets.token_urlsafe)
    nonce: str = Field(default_factory=secrets.token_urlsafe)
    verifier: str = Field(default_factory=secrets.token_urlsafe)


@dataclass(frozen=True)
class Endpoints:
    authorization: str
    token: str
    scope: str
    auth_method: str = "client_secret_post"
    parameters: dict[str, str] = field(default_factory=dict)  # more of them for the authorization request


@dataclass(frozen=True)
class IdentityProvider(ABC):
    name: ClassVar[ProviderName]
    title: str
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)

    @abstractmethod
    def endpoints(self) -> Endpoints: ...

    @abstractmethod
    def describe(self, tokens: Tokens, nonce: str | None = None) -> Person:
        """`nonce` is given at sign-in, and not when the provider is asked again later."""

    def can_ask_again(self, tokens: Tokens) -> bool:
        return True

    def authorization_url(self, attempt: Attempt) -> str:
        endpoints = self.endpoints()
        return prepare_grant_uri(
            endpoints.authorization,
            self.client_id,
            "code",
            attempt.redirect_uri,
            endpoints.scope,
            attempt.state,
            nonce=attempt.nonce,
            code_challenge=create_s256_code_challenge(attempt.verifier),
            code_challenge_method="S256",
            **endpoints.parameters,
        )

    def redeem(self, code: str, attempt: Attempt) -> Tokens:
        fields = {"code": code, "code_verifier": attempt.verifier, "redirect_uri": attempt.redirect_uri}
        return self._fetch_tokens(prepare_token_request("authorization_code", **fields))

    def renew(self, tokens: Tokens) -> Tokens:
        if not tokens.refresh_token:  # a GitHub OAuth app's tokens do not expire
            return tokens
        new = self._fetch_tokens(prepare_token_request("refresh_token", refresh_token=tokens.refresh_token))
        return new.model_copy(update={"refresh_token": new.refresh_token or tokens.refresh_token})

    def get(self, url: str, tokens: Tokens | None = None) -> Any:
        headers = {"Authorization": f"Bearer {tokens.access_token}"} if tokens else {}
        status, reply = self._send("GET", url, headers)
        if status == 401 and tokens:
            raise GrantRevoked(f"{self.title} no longer accepts this sign-in.")
        if status != 200 or reply is None:
            raise Unavailable(f"{self.title} answered {status}, and not with the JSON expected, at {url}.")
        return reply

    def _fetch_tokens(self, form: str) -> Tokens:
        endpoints = self.endpoints()
        client = ClientAuth(self.client_id, self.client_secret, endpoints.auth_method)
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        url, signed, body = client.prepare("POST", endpoints.token, headers, form)
        status, reply = self._send("POST", url, dict(signed), body)
        error = reply.get("error") if isinstance(reply, dict) else None
        if error in _DEAD_GRANT:
            raise GrantRevoked(f"{self.title} no longer accepts this sign-in. Start again.")
        try:
            return Tokens.model_validate(reply)
        except ValidationError:
            cause = f"{status} {str(error or '')[:100]}".strip()
            raise Unavailable(
                f"{self.title} gave no token ({cause}). If that lasts, the operator checks the client's id and secret."
            ) from None

    def _send(self, method: str, url: str, headers: dict[str, str], body: str | None = None) -> tuple[int, Any]:
        try:
            with http_client(url, timeout=TIMEOUT_SECONDS) as http:
                response = http.request(method, url, headers={"Accept": "application/json", **headers}, content=body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable(f"Cannot reach {self.title}: {error}") from None
        try:
            return response.status_code, response.json()
        except ValueError:
            return response.status_code, None
