"""What an OAuth client calls: discovery, registration, authorization, tokens and revocation."""

from collections.abc import Callable
from typing import Annotated

from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import InvalidClientError, InvalidRequestError
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from pydantic import ValidationError

from gyrus_gateway.identity.setup import in_own_thread, own_origin
from gyrus_gateway.oauth import clients, devices, tokens
from gyrus_gateway.oauth.documents import document_hosts
from gyrus_gateway.oauth.scopes import AGENT_ROLE, scope_of
from gyrus_gateway.oauth.server import Request as Form
from gyrus_gateway.oauth.server import Server
from gyrus_shared import oauth
from gyrus_shared.errors import BadInput
from gyrus_shared.rest import Json
from gyrus_shared.validation import explain

router = APIRouter(include_in_schema=False)

Issuer = Annotated[str, Depends(own_origin)]

_UNCACHED = {"Cache-Control": "no-store"}
_GRANT_TYPES = ["authorization_code", "refresh_token"]


@router.get(oauth.RESOURCE_METADATA_PATH)
@router.get(oauth.RESOURCE_METADATA_PATH.removesuffix("/mcp"))
async def resource_metadata(issuer: Issuer) -> Json:
    """RFC 9728."""
    return {
        "resource": f"{issuer}/mcp",
        "resource_name": "Gyrus",
        "authorization_servers": [issuer],
        "scopes_supported": scope_of(AGENT_ROLE).split(),
        "bearer_methods_supported": ["header"],
    }


@router.get("/.well-known/oauth-authorization-server")
async def server_metadata(issuer: Issuer) -> Json:
    """RFC 8414."""
    return {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/oauth/authorize",
        "registration_endpoint": f"{issuer}/oauth/register",
        "token_endpoint": issuer + oauth.TOKEN_PATH,
        "revocation_endpoint": issuer + oauth.REVOCATION_PATH,
        "device_authorization_endpoint": issuer + oauth.DEVICE_PATH,
        "scopes_supported": scope_of(AGENT_ROLE).split(),
        "response_types_supported": ["code"],
        "grant_types_supported": [*_GRANT_TYPES, oauth.DEVICE_GRANT],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": bool(document_hosts()),
    }


@router.post("/oauth/register", dependencies=[Depends(own_origin)])
async def register_client(request: Request) -> Response:
    """RFC 7591, which lets a server replace what it does not offer. So a client that asks for a secret gets none."""
    await run_in_threadpool(clients.count_registration, request.client.host if request.client else "")
    try:
        metadata = clients.Metadata.model_validate_json(await request.body())
        client_id = clients.register(metadata)
    except ValidationError as error:
        problem = error.errors()[0]
        code = "invalid_redirect_uri" if "redirect_uris" in problem["loc"] else "invalid_client_metadata"
        cause = explain(problem) if problem["loc"] else "The body must be a JSON object."
        return JSONResponse({"error": code, "error_description": cause}, 400)
    except BadInput as error:
        return JSONResponse({"error": "invalid_redirect_uri", "error_description": str(error)}, 400)
    terms = {"token_endpoint_auth_method": "none", "grant_types": _GRANT_TYPES, "response_types": ["code"]}
    return JSONResponse({"client_id": client_id, **metadata.model_dump(), **terms}, 201, _UNCACHED)


@router.get("/oauth/authorize")
async def authorize(issuer: Issuer, request: Request) -> Response:
    """An error is shown, never sent to the client: anyone can register one, and could so redirect visitors anywhere."""
    server, query = Server(issuer), request.url.query
    try:
        await in_own_thread(lambda: server.consent_grant(query))
    except BadInput as error:
        return PlainTextResponse(str(error), error.status, {"X-Content-Type-Options": "nosniff"})
    return RedirectResponse(f"{issuer}/consent?{query}", 303)


@router.post(oauth.TOKEN_PATH)
async def issue_tokens(issuer: Issuer, request: Request) -> Response:
    server = Server(issuer)
    return await _answer_form(server, request, server.create_token_response)


@router.post(oauth.REVOCATION_PATH)
async def revoke_token(issuer: Issuer, request: Request) -> Response:
    """RFC 7009. Whoever holds a token may end it, and an unknown one is no error."""

    def revoke(form: Form) -> Response:
        if "token" not in form.form:
            raise InvalidRequestError("Missing 'token' in request.")
        if credential := tokens.find(form.form["token"]):
            tokens.revoke(credential)
        return JSONResponse({})

    return await _answer_form(Server(issuer), request, revoke)


@router.post(oauth.DEVICE_PATH)
async def start_device_sign_in(issuer: Issuer, request: Request) -> Response:
    """No link holds the code, so that a stranger cannot have theirs approved with one click."""

    def start(form: Form) -> Response:
        if form.payload.client_id != oauth.COMMAND_CLIENT_ID:
            raise InvalidClientError("Only the gyrus command signs in with a code.")
        secret, code = devices.start()
        codes = {"device_code": secret, "user_code": code, "verification_uri": f"{issuer}/device"}
        timing = {"expires_in": devices.LIFE_SECONDS, "interval": devices.POLL_SECONDS}
        return JSONResponse(codes | timing, headers=_UNCACHED)

    return await _answer_form(Server(issuer), request, start)


async def _answer_form(server: Server, request: Request, answer: Callable[[Form], Response]) -> Response:
    try:
        return await run_in_threadpool(answer, server.parse("POST", (await request.body()).decode(errors="replace")))
    except OAuth2Error as error:
        return server.handle_error_response(None, error)
