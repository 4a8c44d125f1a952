"""The client that waits for an answer. It is sent progress, and watched so that the model stops when it leaves."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from redis import RedisError

from gyrus_shared.messages.writer import Progress, Stage
from gyrus_shared.queueing.worker import Listener

T = TypeVar("T")

TICK_SECONDS = 0.05  # tokens are passed on this often, so that a fast model costs the gateway no more than a slow one
KEEP_ALIVE_SECONDS = 10  # proxies close a stream that says nothing


class ListenerLeft(Exception):
    """Nobody is listening any more."""


class Audience:
    def __init__(self, listener: Listener) -> None:
        self._listener, self._told_at = listener, 0.0
        self._stage: Stage = "waiting"
        self._unsent = ""

    def enter(self, stage: Stage) -> None:
        self.tell(Progress(stage=stage))

    def tell(self, progress: Progress) -> None:
        changed = progress.stage != self._stage
        if changed and self._unsent:
            self._send()
        self._stage, self._unsent = progress.stage, self._unsent + progress.text
        if changed:
            self._send()

    async def while_present(self, work: Coroutine[Any, Any, T]) -> T:
        """The work's result. If the audience leaves first, the work is cancelled and `ListenerLeft` is raised."""
        task = asyncio.create_task(work)
        try:
            self._send()
            while not (await asyncio.wait([task], timeout=TICK_SECONDS))[0]:
                if self._listener.has_left():
                    raise ListenerLeft
                if self._unsent or time.monotonic() > self._told_at + KEEP_ALIVE_SECONDS:
                    self._send()
            return task.result()
        except RedisError:  # the audience is out of reach
            raise ListenerLeft from None
        finally:
            if task.cancel():
                with suppress(asyncio.CancelledError):
                    await task

    def _send(self) -> None:
        self._listener.tell(Progress(stage=self._stage, text=self._unsent).model_dump_json())
        self._unsent, self._told_at = "", time.monotonic()
