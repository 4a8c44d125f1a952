"""What every request passes through: an id, limits on its size, the audit log, a log line and metrics."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from fastapi import HTTPException
from prometheus_client import Counter, Gauge, Histogram
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gyrus_gateway import audit
from gyrus_gateway.disconnects import ClientLeft, watching
from gyrus_gateway.problems import problem
from gyrus_gateway.request_limits import take_in
from gyrus_shared.observability import SECONDS_BUCKETS

log = structlog.get_logger()

REQUESTS = Counter("gyrus_http_requests", "Requests answered", ["route", "status"])
SECONDS = Histogram("gyrus_http_request_seconds", "Time to answer a request", ["route"], buckets=SECONDS_BUCKETS)
IN_FLIGHT = Gauge("gyrus_http_requests_in_flight", "Requests being answered")

MOST_IN_FLIGHT = 512
RETRY_AFTER = {425: "2", 429: "5", 503: "5"}  # unless the reply knows better


class RequestMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._in_flight = 0
        IN_FLIGHT.set_function(lambda: self._in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request_id = scope.get("request_id") or uuid.uuid4().hex[:16]  # an MCP tool's requests keep its id
        started, status, body = time.perf_counter(), 0, b""

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                await audit.record(scope, body, message["status"], request_id)
                status, headers = message["status"], MutableHeaders(scope=message)
                headers["x-request-id"] = request_id
                if status in RETRY_AFTER:
                    headers.setdefault("retry-after", RETRY_AFTER[status])
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                body, checked = await take_in(scope, receive)
                with self._admitted(scope), watching(scope, receive):
                    await self.app(scope, checked, reply)
            except HTTPException as refusal:
                await problem(refusal.status_code, refusal.detail)(scope, receive, reply)
            except ClientDisconnect:
                pass
            except Exception:
                log.exception("request failed")
                if not status:
                    failure = problem(500, f"The gateway failed. Its log has the cause under {request_id}.")
                    await failure(scope, receive, reply)
            finally:
                if not status:
                    await audit.record(scope, body, status := ClientLeft.status, request_id)
            # The route's name, never its URL, which holds users' text.
            route, seconds = getattr(scope.get("route"), "name", "unknown"), time.perf_counter() - started
            REQUESTS.labels(route, status).inc()
            SECONDS.labels(route).observe(seconds)
            if route not in ("health", "repo_status"):  # these are polled
                log.info("request", route=route, status=status, seconds=round(seconds, 4))

    @contextmanager
    def _admitted(self, scope: Scope) -> Iterator[None]:
        """Counted once the body is in, so that slow senders fill nothing. A full gateway is still a healthy one."""
        if (self._in_flight >= MOST_IN_FLIGHT or audit.is_backed_up()) and scope["path"] != "/health":
            raise HTTPException(503, "The gateway is too busy. Try again shortly, or run more gateways.")
        # A key must still be revocable, and a removal may be what frees the space.
        if scope["path"] != "/health" and scope["method"] != "DELETE" and (error := audit.full_disk()):
            raise HTTPException(error.status, str(error))
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
