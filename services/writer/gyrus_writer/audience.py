"""Whoever waits for an answer: told of its progress, and watched, since nobody should pay for what nobody reads."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from redis import RedisError

from gyrus_shared.messages.writer import Progress, Stage
from gyrus_shared.worker import Listener

T = TypeVar("T")

WATCH_SECONDS = 0.2
KEEP_ALIVE_SECONDS = 10  # proxies close a stream that says nothing


class Left(Exception):
    """Nobody is listening any more."""


class Audience:
    def __init__(self, listener: Listener) -> None:
        self._listener, self._told_at = listener, 0.0
        self._stage: Stage | None = None

    def enter(self, stage: Stage) -> None:
        self.tell(Progress(stage=stage))

    def tell(self, progress: Progress) -> None:
        if progress.text or progress.stage != self._stage:
            self._send(progress)

    async def while_present(self, work: Coroutine[Any, Any, T]) -> T:
        """The work's result. If the audience leaves first, the work is cancelled and `Left` is raised."""
        task = asyncio.create_task(work)
        try:
            self.enter("waiting")
            while not (await asyncio.wait([task], timeout=WATCH_SECONDS))[0]:
                if self._listener.has_left():
                    raise Left
                if self._stage and time.monotonic() > self._told_at + KEEP_ALIVE_SECONDS:
                    self._send(Progress(stage=self._stage))
            return task.result()
        except RedisError:  # the audience is out of reach
            raise Left from None
        finally:
            if task.cancel():
                with suppress(asyncio.CancelledError):
                    await task

    def _send(self, progress: Progress) -> None:
        self._stage, self._told_at = progress.stage, time.monotonic()
        self._listener.tell(progress.model_dump_json())
