"""A signed-in member lets a program act for them. Only the web app's own script calls these."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from gyrus_gateway import audit
from gyrus_gateway.access import Authenticated, authenticate
from gyrus_gateway.identity.setup import in_own_thread
from gyrus_gateway.oauth import devices
from gyrus_gateway.oauth.scopes import ROLES, role_of
from gyrus_gateway.oauth.server import Server
from gyrus_gateway.routes.oauth import Issuer
from gyrus_gateway.web.sign_in import require_session, require_sign_in
from gyrus_shared.messages.calls import Role, Storable
from gyrus_shared.outbound.addresses import is_loopback

_GUARDS = [Depends(authenticate), Depends(require_session), Depends(require_sign_in)]

router = APIRouter(prefix="/api", tags=["access"], dependencies=_GUARDS, include_in_schema=False)


class Asked(BaseModel):
    request: Annotated[str, Field(max_length=16_000), Storable]  # the query string of the authorization request


class ConsentAnswer(Asked):
    allow: bool


class ConsentRequest(BaseModel):
    client_name: str
    publisher: str | None
    redirect_host: str
    is_on_this_machine: bool
    role: Role


class ConsentRedirect(BaseModel):
    url: str


class TypedCode(BaseModel):
    code: Annotated[str, Field(max_length=100), Storable]


@router.post("/consent-requests")
async def describe_consent(caller: Authenticated, issuer: Issuer, asked: Asked) -> ConsentRequest:
    request = (await in_own_thread(lambda: Server(issuer).consent_grant(asked.request))).request
    redirect_uri = request.payload.redirect_uri or ""
    return ConsentRequest(
        client_name=request.client.metadata.client_name,
        publisher=request.client.publisher,
        redirect_host=urlsplit(redirect_uri).netloc,
        is_on_this_machine=is_loopback(redirect_uri),
        role=min(role_of(request.scope or ""), caller.role, key=ROLES.index),
    )


@router.post("/consents")
async def answer_consent(
    caller: Authenticated, issuer: Issuer, answer: ConsentAnswer, http: Request
) -> ConsentRedirect:
    def respond() -> ConsentRedirect:
        server = Server(issuer)
        grant = server.consent_grant(answer.request)
        client, redirect_uri = grant.request.client.metadata.client_name, grant.request.payload.redirect_uri
        http.scope[audit.OUTCOME] = {"client": client, "redirect_uri": redirect_uri, "allow": answer.allow}
        response = server.create_authorization_response(grant.request, caller if answer.allow else None, grant)
        return ConsentRedirect(url=response.headers["location"])

    return await in_own_thread(respond)


@router.post("/device-consents")
def approve_device(caller: Authenticated, typed: TypedCode) -> dict[str, str]:
    devices.approve(caller, typed.code)
    return {}
