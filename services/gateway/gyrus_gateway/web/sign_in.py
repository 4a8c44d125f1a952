"""Exchanges a key or a one-time link for a session, and lets a session stand in for its key."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gyrus_gateway.access import KEY_DIGEST, Authenticated, Bearer, Identified, admit, authenticate
from gyrus_gateway.problems import Problem, problem
from gyrus_gateway.tenancy.holders import KeyHolder, Operator, find_holder
from gyrus_gateway.web import sessions
from gyrus_gateway.web.origins import check_origin
from gyrus_gateway.web.sessions import BrowserSession
from gyrus_shared.errors import Forbidden, GyrusError, Unauthorized
from gyrus_shared.messages.calls import Caller
from gyrus_shared.public_origins import public_origins

PROOF_HEADER = "x-gyrus-proof"
COOKIE_PATH = "/api"


class SignInLink(BaseModel):
    path: str = Field(description="Signs one browser in with this key. Its secret is the fragment, which no log sees.")
    public_url: str | None = Field(description="Where browsers reach the web app, if the server names that.")
    expires_in: int = Field(description="Seconds.")


class SpentLink(BaseModel):
    token: str = Field(max_length=100)


class SignedIn(BaseModel):
    proof: str


def from_the_app(request: Request) -> None:
    check_origin(request.headers)


def _by_key(caller: Authenticated, holder: Identified, bearer: Bearer) -> Caller:
    if not bearer or _is_signed_in(holder):
        raise Forbidden("This needs the key itself, or a session could outlive its end by starting another.")
    return caller


async def require_session(_caller: Authenticated, bearer: Bearer) -> None:
    if bearer:
        raise Forbidden("This is done in the web app, and neither a key nor a token can do it.")


async def require_sign_in(holder: Identified) -> None:
    if not _is_signed_in(holder):
        raise Forbidden("This browser is signed in with a key. Sign out, and sign in through your provider.")


def _is_signed_in(holder: KeyHolder | Operator) -> bool:
    return isinstance(holder, KeyHolder) and holder.is_signed_in


ByKey = Annotated[Caller, Depends(_by_key)]

links = APIRouter(prefix="/api", tags=["access"], responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}})
# Only the app's own script calls these.
browsers = APIRouter(prefix="/api", tags=["access"], dependencies=[Depends(from_the_app)], include_in_schema=False)


@links.post("/sign-in-links", status_code=201)
def make_sign_in_link(caller: ByKey, response: Response) -> SignInLink:
    """A link to the web app that works once, for a few minutes."""
    response.headers["Cache-Control"] = "no-store"
    return SignInLink(
        path=f"/sign-in#{sessions.make_link(caller)}",
        public_url=next(iter(public_origins()), None),
        expires_in=int(sessions.LINK_LIFE.total_seconds()),
    )


@browsers.post("/session", status_code=201)
def sign_in(caller: ByKey, request: Request, response: Response) -> SignedIn:
    session = sessions.start_session(caller)
    response.set_cookie(
        _cookie_name(request),
        session.cookie,
        max_age=int(sessions.SESSION_LIFE.total_seconds()),
        path=COOKIE_PATH,
        secure=request.headers.get("origin", "").startswith("https:"),  # a proxy may have ended TLS
        httponly=True,
        samesite="strict",
    )
    response.headers["Cache-Control"] = "no-store"
    return SignedIn(proof=session.proof)


@browsers.post("/session/link", status_code=201)
async def sign_in_by_link(link: SpentLink, request: Request, response: Response) -> SignedIn:
    digest = await run_in_threadpool(sessions.spend_link, link.token)
    holder = await run_in_threadpool(find_holder, digest) if digest else None
    if holder is None:
        raise Unauthorized("This link was used already, or has expired. Run `gyrus open` for a new one.")
    return await run_in_threadpool(
        sign_in, await authenticate(request, await admit(request, holder)), request, response
    )


@browsers.delete("/session", status_code=204)
def sign_out(request: Request, response: Response) -> None:
    """Asks for no valid key and counts against no limit, so that it always works."""
    if not (session := _session_of(request)):
        raise Unauthorized("There is no session to end.")
    sessions.end_session(session)
    response.delete_cookie(_cookie_name(request), path=COOKIE_PATH)


class SessionMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or PROOF_HEADER not in (request := Request(scope)).headers:
            await self.app(scope, receive, send)
            return

        async def uncached(message: Message) -> None:
            """With no Authorization header to warn it, a proxy might give one member's reply to another."""
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update({"cache-control": "no-store", "x-content-type-options": "nosniff"})
            await send(message)

        try:
            check_origin(request.headers)
            session = _session_of(request)
            digest = await run_in_threadpool(sessions.key_of_session, session) if session else None
            if digest is None:
                raise Unauthorized("This session has ended. Sign in again.")
        except GyrusError as error:
            await problem(error.status, str(error))(scope, receive, uncached)
        else:
            scope[KEY_DIGEST] = digest
            await self.app(scope, receive, uncached)


def _session_of(request: Request) -> BrowserSession | None:
    cookie, proof = request.cookies.get(_cookie_name(request)), request.headers.get(PROOF_HEADER)
    return BrowserSession(cookie, proof) if cookie and proof else None


def _cookie_name(request: Request) -> str:
    """Cookies know no ports, so two stacks on one machine would overwrite each other's."""
    port = request.headers["host"].rpartition(":")[2]
    return f"gyrus_session_{port}" if port.isdigit() else "gyrus_session"
