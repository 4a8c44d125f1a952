"""One rate limit for all workers: a bucket of requests, a bucket of tokens and a fair line, kept in Redis.

A waiter may go once the buckets hold enough for it and for everyone ahead of it. Nothing is set aside for a tenant
that is not waiting, so one that is alone has the whole rate.
"""

import asyncio
import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files

from redis.asyncio import Redis

from gyrus_shared.messages.judge import Priority

POLL_SECONDS = 0.1  # the line may move sooner than foreseen, and asking renews a waiter's place


@dataclass(frozen=True)
class Waiter:
    tenant_id: int
    priority: Priority
    tokens: int
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Limiter:
    def __init__(
        self,
        redis: Redis,
        key: str,
        requests_per_second: float,
        tokens_per_second: float,
        clock: Callable[[], float] | None = None,  # Redis's own, which all workers share, unless given
    ) -> None:
        self._script = redis.register_script((files(__package__) / "limiter.lua").read_text())
        self._key, self._clock = key, clock
        self._requests_per_second, self._tokens_per_second = requests_per_second, tokens_per_second

    async def admit(self, waiter: Waiter, latest: float) -> bool:
        """Wait for a turn. Gives up as soon as it is clear that none will come by `latest` (monotonic time)."""
        while wait := await self.ask(waiter, max_wait := latest - time.monotonic()):
            if wait > max_wait:
                return False
            await asyncio.sleep(min(wait, POLL_SECONDS))
        return True

    async def ask(self, waiter: Waiter, max_wait: float) -> float:
        """0 if the waiter may go, else the wait foreseen. It keeps its place unless that exceeds `max_wait`."""
        return await self._run(
            "ask",
            id=waiter.id,
            share=f"{waiter.priority}:{waiter.tenant_id}",
            report=waiter.priority is Priority.REPORT,
            tokens=waiter.tokens / self._tokens_per_second,
            requests=1 / self._requests_per_second,
            max_wait=max_wait,
        )

    async def refund(self, tokens: int) -> None:
        """Give back what an estimate took too much or, if negative, take the rest."""
        await self._run("refund", tokens=tokens / self._tokens_per_second)

    async def pause(self, seconds: float) -> None:
        """The provider said to wait: that holds for every worker, and they resume without a burst."""
        await self._run("pause", seconds=seconds)

    async def _run(self, action: str, **request: object) -> float:
        if self._clock:
            request["now"] = self._clock()
        return float(await self._script([self._key], [action, json.dumps(request)]))
