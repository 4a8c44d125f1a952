"""What every request passes through: an id, a limit on its size, a log line and metrics."""

import time
import uuid

import structlog
from fastapi import HTTPException
from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gyrus_gateway.problems import problem
from gyrus_shared.observability import SECONDS_BUCKETS

log = structlog.get_logger()

REQUESTS = Counter("gyrus_http_requests", "Requests answered", ["route", "status"])
SECONDS = Histogram("gyrus_http_request_seconds", "Time to answer a request", ["route"], buckets=SECONDS_BUCKETS)

MAX_BODY_BYTES = 2**20


class RequestMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        # An MCP tool's requests, made within this process, keep the id of the one that called the tool.
        request_id, started, status = scope.get("request_id") or uuid.uuid4().hex[:16], time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                await self.app(scope, _limited(receive), send_with_id)
            except Exception:
                log.exception("request failed")
                if not status:
                    failure = problem(500, f"The gateway failed. Its log has the cause under {request_id}.")
                    await failure(scope, receive, send_with_id)
            # The route's name, never its URL, which holds users' text.
            route, seconds = getattr(scope.get("route"), "name", "unknown"), time.perf_counter() - started
            REQUESTS.labels(route, status).inc()
            SECONDS.labels(route).observe(seconds)
            if route not in ("health", "repo_status"):  # these are polled
                log.info("request", route=route, status=status, seconds=round(seconds, 4))


def _limited(receive: Receive) -> Receive:
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY_BYTES:
            raise HTTPException(413, f"The request is too large: the limit is {MAX_BODY_BYTES:,} bytes.")
        return message

    return receive_within_limit
