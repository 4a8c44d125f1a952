"""MCP over Streamable HTTP, at /mcp.

A tool calls the REST routes in this process with the caller's key, so whatever guards a route guards the tool.
"""

import functools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import httpx
import structlog
from fastapi import Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from gyrus_gateway.access import check_key
from gyrus_shared.errors import Forbidden
from gyrus_shared.rest import MAX_BODY_BYTES
from gyrus_shared.tools.context import TOOL_HEADER, Context, Progress

if TYPE_CHECKING:
    from mcp.server.context import ServerRequestContext
    from mcp.server.lowlevel import Server


def add_mcp(app: FastAPI) -> None:
    guards = [Depends(_refuse_other_origins), Depends(check_key)]

    @app.api_route("/mcp", methods=["GET", "POST", "DELETE"], dependencies=guards, include_in_schema=False)
    async def mcp() -> Response:
        return _Exchange(_server() if _server.cache_info().currsize else await run_in_threadpool(_server))


async def _refuse_other_origins(request: Request) -> None:
    """Any Host will do, since a proxy chooses it, and a page that rebinds a name to this address has no key."""
    origin = request.headers.get("origin")
    if origin and origin.partition("://")[2].lower() != request.headers.get("host", "").lower():
        raise Forbidden("Pages of another origin may not call /mcp.")


@functools.cache
def _server() -> "Server[Any]":
    """Loaded on first use: the SDK would add a second to every start, and a local stack never needs it."""
    from gyrus_shared.tools.server import create_server

    return create_server(_connect)


class _Exchange(Response):
    """One request, served by the SDK. Nothing outlives it, so any gateway can serve the next."""

    def __init__(self, server: "Server[Any]") -> None:
        super().__init__()
        self.server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        manager = StreamableHTTPSessionManager(self.server, stateless=True, max_request_body_size=MAX_BODY_BYTES)
        async with manager.run():
            await manager.handle_request(scope, receive, send)


@asynccontextmanager
async def _connect(call: "ServerRequestContext[Any, Any]", tool: str, progress: Progress) -> AsyncIterator[Context]:
    request = call.request
    assert isinstance(request, Request)
    request_id = structlog.contextvars.get_contextvars().get("request_id")

    async def routes(scope: Scope, receive: Receive, send: Send) -> None:
        await request.app({**scope, "client": request.client, "request_id": request_id}, receive, send)

    headers = {"Authorization": request.headers.get("authorization", ""), TOOL_HEADER: tool}
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(routes), base_url="http://gateway", headers=headers
    ) as http:
        yield Context(http, progress)
