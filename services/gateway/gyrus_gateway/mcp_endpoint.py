"""MCP over Streamable HTTP, at /mcp.

A tool calls the REST routes in this process with the caller's key, so whatever guards a route guards the tool.
"""

import functools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import httpx
import structlog
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from gyrus_gateway.access import THROUGH_MCP, Bearer, caller_of, challenge, check_scope, identify
from gyrus_gateway.identity.setup import own_origin
from gyrus_gateway.oauth.scopes import AGENT_ROLE, scope_of
from gyrus_gateway.request_limits import replaying
from gyrus_shared.errors import Forbidden, GyrusError, Unauthorized
from gyrus_shared.oauth import RESOURCE_METADATA_PATH
from gyrus_shared.rest import MAX_BODY_BYTES
from gyrus_shared.tools.context import TOOL_HEADER, ToolContext, ToolProgress

if TYPE_CHECKING:
    from mcp.server.context import ServerRequestContext
    from mcp.server.lowlevel import Server


def add_mcp(app: FastAPI) -> None:
    guards = [Depends(_refuse_other_origins), Depends(_check_bearer)]

    @app.api_route("/mcp", methods=["GET", "POST", "DELETE"], dependencies=guards, include_in_schema=False)
    async def mcp(request: Request) -> Response:
        server = _server() if _server.cache_info().currsize else await run_in_threadpool(_server)
        return _Exchange(server, await request.body())


async def _refuse_other_origins(request: Request) -> None:
    """Any Host will do, since a proxy chooses it, and a page that rebinds a name to this address has no key."""
    origin = request.headers.get("origin")
    if origin and origin.partition("://")[2].lower() != request.headers.get("host", "").lower():
        raise Forbidden("Pages of another origin may not call /mcp.")


async def _check_bearer(request: Request, bearer: Bearer) -> None:
    """Neither counts nor audits, since the routes that a tool calls do. A refusal tells the client how to sign in."""
    request.scope[THROUGH_MCP] = True
    try:
        holder = await identify(request, bearer)
    except Unauthorized as error:
        if not (metadata := _resource_metadata(request)):
            raise
        fault = "invalid_token" if bearer else None
        headers = challenge(error=fault, scope=scope_of(AGENT_ROLE), resource_metadata=metadata)
        raise HTTPException(error.status, str(error), headers) from None
    if caller_of(holder).role == "read" and _calls_a_writing_tool(await request.body()):
        check_scope(holder, "write", _resource_metadata(request))


def _resource_metadata(request: Request) -> str | None:
    """None if one cannot sign in at this server, or under this host name."""
    try:
        return own_origin(request) + RESOURCE_METADATA_PATH
    except GyrusError:
        return None


def _calls_a_writing_tool(body: bytes) -> bool:
    from gyrus_shared.tools.catalogue import TOOLS

    with suppress(ValueError, KeyError, TypeError):  # the SDK says what is wrong with it
        message = json.loads(body)
        return message["method"] == "tools/call" and TOOLS[message["params"]["name"]].role == "write"
    return False


@functools.cache
def _server() -> "Server[Any]":
    """Loaded on first use: the SDK would add a second to every start, and a local stack never needs it."""
    from gyrus_shared.tools.server import create_server

    return create_server(_connect)


class _Exchange(Response):
    """One request, served by the SDK. Nothing outlives it, so any gateway can serve the next."""

    def __init__(self, server: "Server[Any]", request_body: bytes) -> None:
        super().__init__()
        self.server, self.request_body = server, request_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        manager = StreamableHTTPSessionManager(self.server, stateless=True, max_request_body_size=MAX_BODY_BYTES)
        async with manager.run():
            await manager.handle_request(scope, replaying(self.request_body, receive), send)


@asynccontextmanager
async def _connect(
    call: "ServerRequestContext[Any, Any]", tool: str, progress: ToolProgress
) -> AsyncIterator[ToolContext]:
    request = call.request
    assert isinstance(request, Request)
    request_id = structlog.contextvars.get_contextvars().get("request_id")

    async def routes(scope: Scope, receive: Receive, send: Send) -> None:
        inherited = {"client": request.client, "request_id": request_id, THROUGH_MCP: True}
        await request.app({**scope, **inherited}, receive, send)

    headers = {"Authorization": request.headers.get("authorization", ""), TOOL_HEADER: tool}
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(routes), base_url="http://gateway", headers=headers
    ) as http:
        yield ToolContext(http, progress)
