"""The web app's side of signing in through a provider.

The browser's tab keeps a sealed attempt while it is away. So a code is of no use in any other tab, and nothing is
stored for someone who has not signed in.
"""

import base64
import hmac
import time
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from gyrus_gateway import audit
from gyrus_gateway.access import Authenticated, Identified, admit, authenticate
from gyrus_gateway.identity import people
from gyrus_gateway.identity.provider import Attempt, IdentityProvider, Person, ProviderName, Tokens
from gyrus_gateway.identity.setup import identity_providers, in_own_thread, own_origin
from gyrus_gateway.tenancy.holders import find_holder
from gyrus_gateway.web.sign_in import from_the_app, require_session, require_sign_in, sign_in
from gyrus_shared.errors import BadInput, Conflict, NotFound, Unauthorized
from gyrus_shared.messages.calls import Name, Storable
from gyrus_shared.messages.sign_in import Identities
from gyrus_shared.sealing import seal, unseal

ATTEMPT_SECONDS = 900
CALLBACK = "/sign-in/callback"
_SEALED_FOR = (0, "sign-in attempt")  # it has no tenant yet

Text = Annotated[str, Field(max_length=8000), Storable]


class ProviderOption(BaseModel):
    name: ProviderName
    title: str
    issuer: str


class ProviderOptions(BaseModel):
    providers: list[ProviderOption]  # the first signs in, and another only links an account


class ProviderChoice(BaseModel):
    provider: ProviderName


class SignInRedirect(BaseModel):
    url: str
    attempt: str


class Return(BaseModel):
    """What the provider sent the browser back with."""

    attempt: Text
    code: Text
    state: Text
    iss: Text | None = None
    tenant: Name | None = None


class SignInResult(BaseModel):
    proof: str | None = None
    tenants: list[str] = []  # to choose from, if several admit this person


router = APIRouter(prefix="/api", tags=["access"], dependencies=[Depends(from_the_app)], include_in_schema=False)


@router.get("/sign-in")
async def list_identity_providers() -> ProviderOptions:
    return ProviderOptions(
        providers=[ProviderOption.model_validate(each, from_attributes=True) for each in identity_providers()]
    )


@router.post("/sign-in")
async def start_sign_in(choice: ProviderChoice, request: Request) -> SignInRedirect:
    attempt = Attempt(provider=choice.provider, redirect_uri=own_origin(request) + CALLBACK, started_at=time.time())
    url = await in_own_thread(lambda: _provider(choice.provider).authorization_url(attempt))
    return SignInRedirect(
        url=url, attempt=base64.urlsafe_b64encode(seal(attempt.model_dump_json(), *_SEALED_FOR)).decode()
    )


@router.post("/session/provider")
async def sign_in_by_provider(back: Return, request: Request, response: Response) -> SignInResult:
    provider, person, tokens = await in_own_thread(lambda: _finish(back))
    if provider is not identity_providers()[0]:
        raise BadInput(f"{provider.title} only links accounts here. Sign in with {identity_providers()[0].title}.")
    tenants = await run_in_threadpool(people.tenants_admitting, person)
    if len(tenants) > 1 and not back.tenant:
        return SignInResult(tenants=sorted(tenants))
    if (tenant_id := tenants.get(back.tenant or next(iter(tenants), ""))) is None:
        raise people.not_admitted(person)
    digest = await run_in_threadpool(people.sign_in_member, tenant_id, person, tokens)
    if (holder := await run_in_threadpool(find_holder, digest)) is None:
        raise people.not_admitted(person)
    request.scope[audit.OUTCOME] = {"issuer": person.issuer, "subject": person.subject}
    caller = await authenticate(request, await admit(request, holder))
    return SignInResult(proof=(await run_in_threadpool(sign_in, caller, request, response)).proof)


@router.post("/identities", dependencies=[Depends(require_session)])
async def link_identity(caller: Authenticated, holder: Identified, back: Return, request: Request) -> Identities:
    provider, person, tokens = await in_own_thread(lambda: _finish(back))
    request.scope[audit.OUTCOME] = {"issuer": person.issuer, "subject": person.subject}
    if provider is identity_providers()[0]:
        await run_in_threadpool(people.adopt_identity, caller, person, tokens)
    else:
        await require_sign_in(holder)
        await run_in_threadpool(people.link_account, caller, person)
    return Identities(identities=await run_in_threadpool(people.list_identities, caller))


def _provider(name: ProviderName) -> IdentityProvider:
    if provider := next((each for each in identity_providers() if each.name == name), None):
        return provider
    raise NotFound(f"This server has no provider of the kind {name}.")


def _finish(back: Return) -> tuple[IdentityProvider, Person, Tokens | None]:
    try:
        attempt = Attempt.model_validate_json(unseal(base64.urlsafe_b64decode(back.attempt), *_SEALED_FOR))
    except (Conflict, ValueError):
        attempt = None
    if not (attempt and hmac.compare_digest(attempt.state.encode(), back.state.encode())):
        raise Unauthorized("This sign-in was not started in this tab. Start again.")
    if time.time() - attempt.started_at > ATTEMPT_SECONDS:
        raise Unauthorized("This sign-in took too long. Start again.")
    provider = _provider(attempt.provider)
    # RFC 9207. GitHub's issuer is a path beneath its address.
    if back.iss is not None and not f"{back.iss}/".startswith(f"{provider.issuer}/"):
        raise Unauthorized(f"This answer is not from {provider.title}. Start again.")
    tokens = provider.redeem(back.code, attempt)
    return provider, provider.describe(tokens, attempt.nonce), tokens if provider.can_ask_again(tokens) else None
