"""Limits on a request's size and shape, applied before anything parses it."""

import re
from itertools import accumulate

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Message, Receive, Scope

from gyrus_shared.rest import MAX_BODY_BYTES

MAX_URL_BYTES = 2**15
MAX_DELIVERY_BYTES = 25 * 2**20  # the most that GitHub sends
MAX_NESTING = 64

# A string that never ends matches too, or the search would start again at each of its escaped quotes.
_NO_BRACKET = re.compile(rb'"(?>[^"\\]++|\\.?)*+"?|[^"\[\]{}]++', re.DOTALL)


async def take_in(scope: Scope, receive: Receive) -> tuple[bytes, Receive]:
    """The body, and what the route reads it from. A forge's delivery may be large, so that is left to stream."""
    if len(scope.get("raw_path") or b"") + len(scope["query_string"]) > MAX_URL_BYTES:
        raise HTTPException(414, f"The URL is too long: the limit is {MAX_URL_BYTES:,} bytes.")
    if scope["path"].startswith("/webhooks/"):
        return b"", _limited(scope, receive, MAX_DELIVERY_BYTES)
    body = await Request(scope, _limited(scope, receive, MAX_BODY_BYTES)).body()
    if is_too_deep(body):
        raise HTTPException(400, f"There was an error parsing the body: it nests deeper than {MAX_NESTING} levels.")
    return body, replaying(body, receive)


def replaying(body: bytes, receive: Receive) -> Receive:
    """Lets a body that has been read be read again."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _limited(scope: Scope, receive: Receive, limit: int) -> Receive:
    too_large, received = HTTPException(413, f"The request is too large: the limit is {limit:,} bytes."), 0
    if int(Headers(scope=scope).get("content-length", 0)) > limit:
        raise too_large

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return receive_within_limit


def is_too_deep(json: bytes) -> bool:
    if json.count(b"[") + json.count(b"{") <= MAX_NESTING:
        return False
    steps = (1 if bracket in b"[{" else -1 for bracket in _NO_BRACKET.sub(b"", json))
    return any(depth > MAX_NESTING for depth in accumulate(steps))
