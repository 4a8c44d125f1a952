"""Replies that take long, and stop when their client leaves."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import TypeVar

import anyio
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

T = TypeVar("T")

Event = tuple[str, BaseModel]  # its name and its data


async def while_connected(receive: Receive, work: Callable[[], Awaitable[T]]) -> T | None:
    """The work's result; or None, with the work cancelled, if the client leaves first."""

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        tasks.cancel_scope.cancel()

    result = None
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(watch)
        result = await work()
        tasks.cancel_scope.cancel()
    return result


class EventStream(StreamingResponse):
    """Server-sent events. The generator is closed as soon as the client leaves, not when it is collected."""

    def __init__(self, events: AsyncGenerator[Event, None]) -> None:
        self._events = events
        frames = (format_sse_event(event=name, data_str=data.model_dump_json()) async for name, data in events)
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # or nginx holds tokens back
        super().__init__(frames, headers=headers, media_type="text/event-stream")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._events):
            await while_connected(receive, lambda: self.stream_response(send))
