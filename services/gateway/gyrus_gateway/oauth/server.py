"""Authlib's authorization server, over Gyrus's clients and tokens."""

from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import parse_qsl

from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import (
    AuthorizationCodeGrant,
    AuthorizationEndpointMixin,
    AuthorizationServer,
    BaseGrant,
    InvalidGrantError,
    InvalidRequestError,
    OAuth2Request,
    RefreshTokenGrant,
    TokenEndpointMixin,
)
from authlib.oauth2.rfc6749.requests import BasicOAuth2Payload
from authlib.oauth2.rfc6749.responses import JsonResponse
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc8628 import AuthorizationPendingError, ExpiredTokenError
from authlib.oauth2.rfc9207 import IssuerParameter
from fastapi import Response
from fastapi.responses import JSONResponse

from gyrus_gateway.oauth import devices, tokens
from gyrus_gateway.oauth.clients import OAuthClient
from gyrus_gateway.oauth.scopes import ROLES, role_of
from gyrus_gateway.oauth.tokens import IssuedToken
from gyrus_shared.errors import BadInput
from gyrus_shared.messages.calls import Caller
from gyrus_shared.oauth import COMMAND_CLIENT_ID, DEVICE_GRANT
from gyrus_shared.tenancy.keys import key_digest

MAX_PARAMETERS = 50
_PUBLIC = ["none"]

Request = OAuth2Request[OAuthClient, Caller]


class InvalidTargetError(OAuth2Error):
    error = "invalid_target"  # RFC 8707


class _Parameters(Request):
    """Those of a query string or a form."""

    def __init__(self, method: str, issuer: str, encoded: str) -> None:
        super().__init__(method, issuer)
        try:
            pairs = parse_qsl(encoded, max_num_fields=MAX_PARAMETERS)
        except ValueError:
            raise InvalidRequestError("There are too many parameters.") from None
        given = dict(pairs)
        if len(given) < len(pairs):
            raise InvalidRequestError("A parameter is given twice.")
        if "scope" in given:  # clients add such scopes as offline_access, which mean nothing here
            given["scope"] = " ".join(scope for scope in given["scope"].split() if scope in ROLES)
        resource = f"{issuer}/{'api' if given.get('client_id') == COMMAND_CLIENT_ID else 'mcp'}"
        if given.get("resource", resource).lower().removesuffix("/") not in (resource, issuer):
            raise InvalidTargetError(f"This client's tokens are for {resource} alone.")
        self.payload = BasicOAuth2Payload(given)

    @property
    def form(self) -> Mapping[str, str]:
        return self.payload.data


def _presented(secret: str, kind: tokens.Kind, client: OAuthClient) -> IssuedToken | None:
    """A spent one counts, so that trying to exchange it again revokes its authorization."""
    found = tokens.find(secret, kind)
    return found if found and found.check_client(client) and (found.has_rights or found.is_spent) else None


def _exchange(grant: BaseGrant[OAuthClient, Caller], credential: IssuedToken, scope: str | None = None) -> JsonResponse:
    if not (issued := tokens.exchange(credential, scope or credential.get_scope())):
        raise InvalidGrantError("This was used before, so its tokens are revoked. Sign in again.")
    return JsonResponse(issued, headers=grant.TOKEN_RESPONSE_HEADER)


class _CodeGrant(AuthorizationCodeGrant[OAuthClient, Caller, IssuedToken]):
    TOKEN_ENDPOINT_AUTH_METHODS = _PUBLIC

    def save_authorization_code(self, code: str, request: Request) -> None:
        client, asked = request.client, request.payload.data
        role = role_of(request.scope or "")
        name = client.metadata.client_name
        terms = tokens.GrantTerms(client.id, name, "mcp", role, asked["redirect_uri"], asked["code_challenge"])
        tokens.authorize(request.user, terms, "code", key_digest(code))

    def query_authorization_code(self, code: str, client: OAuthClient) -> IssuedToken | None:
        return _presented(code, "code", client)

    def create_token_response(self) -> JsonResponse:
        return _exchange(self, self.request.authorization_code)


class _RefreshGrant(RefreshTokenGrant[OAuthClient, Caller, IssuedToken]):
    TOKEN_ENDPOINT_AUTH_METHODS = _PUBLIC

    def authenticate_refresh_token(self, refresh_token: str) -> IssuedToken | None:
        return _presented(refresh_token, "refresh", self.client)

    def create_token_response(self) -> JsonResponse:
        return _exchange(self, self.request.refresh_token, self.request.payload.scope)


class _DeviceGrant(BaseGrant[OAuthClient, Caller], TokenEndpointMixin[OAuthClient, Caller]):
    GRANT_TYPE: ClassVar[str] = DEVICE_GRANT
    TOKEN_ENDPOINT_AUTH_METHODS = _PUBLIC

    def validate_token_request(self) -> None:
        client, secret = self.authenticate_token_endpoint_client(), self.request.form.get("device_code", "")
        if devices.is_waiting(secret):
            raise AuthorizationPendingError
        self.request.credential = _presented(secret, "device", client)
        if not self.request.credential:
            raise ExpiredTokenError

    def create_token_response(self) -> JsonResponse:
        return _exchange(self, self.request.credential)


class _Sha256Challenge(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012 (Authlib's own declaration)


class _Issuer(IssuerParameter):
    def __init__(self, issuer: str) -> None:
        self.issuer = issuer

    def get_issuer(self) -> str:
        return self.issuer


class Server(AuthorizationServer[OAuthClient, Caller, Response]):
    defer_anonymous_errors = False

    def __init__(self, issuer: str) -> None:
        super().__init__()
        self.issuer = issuer
        self.register_grant(_CodeGrant, [_Sha256Challenge()])
        self.register_grant(_RefreshGrant)
        self.register_grant(_DeviceGrant)
        self.register_extension(_Issuer(issuer))

    def parse(self, method: str, encoded: str) -> Request:
        return _Parameters(method, self.issuer, encoded)

    def consent_grant(self, query: str) -> AuthorizationEndpointMixin[OAuthClient, Caller]:
        """Checks an authorization request."""
        try:
            return self.get_consent_grant(self.parse("GET", query))
        except OAuth2Error as error:
            raise BadInput(f"The program's request is not valid ({error.error}). {error.description or ''}") from None

    def create_oauth2_request(self, request: Request) -> Request:
        return request

    def query_client(self, client_id: str) -> OAuthClient | None:
        return OAuthClient.find(client_id)

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        pass

    def handle_response(
        self, status: int | None, body: dict[str, Any] | str | None, headers: list[tuple[str, str]]
    ) -> Response:
        return (JSONResponse if isinstance(body, dict) else Response)(body, status or 200, dict(headers))
