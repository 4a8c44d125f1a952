"""Whether the client of the request in hand has hung up."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from starlette.requests import Request
from starlette.types import Receive, Scope

from gyrus_shared.errors import GyrusError

_watched: ContextVar[Request | None] = ContextVar("watched", default=None)


class ClientLeft(GyrusError):
    status = 499  # seen only in logs and metrics


@contextmanager
def watching(scope: Scope, receive: Receive) -> Iterator[None]:
    """An MCP tool's requests leave with its client. A forge's delivery counts even if the forge does not wait."""
    own = None if scope["path"].startswith("/webhooks/") else Request(scope, receive)
    token = _watched.set(_watched.get() if "request_id" in scope else own)
    try:
        yield
    finally:
        _watched.reset(token)


async def has_left() -> bool:
    request = _watched.get()
    return request is not None and await request.is_disconnected()
