"""A circuit breaker for all workers, so that an outage costs a question no time."""

from collections.abc import Callable
from enum import StrEnum

from redis.asyncio import Redis

# A call's requests go out together, so one blip fails many: it takes both a number and a duration to open.
FAILURES_TO_OPEN = 5
FAILING_SECONDS_TO_OPEN = 1
OPEN_SECONDS = 10
FORGET_SECONDS = 600

_NOW = "local time = redis.call('TIME') local now = tonumber(ARGV[1]) or time[1] + time[2] / 1e6"

# Taking the probe opens the circuit anew, so there is one probe at a time, and a worker that dies with it is no loss.
_ENTER = f"""{_NOW}
local open_until = tonumber(redis.call('HGET', KEYS[1], 'open_until'))
if not open_until then return 'closed' end
if now < open_until then return 'open' end
redis.call('HSET', KEYS[1], 'open_until', now + {OPEN_SECONDS})
return 'half_open'
"""

_FAIL = f"""{_NOW}
redis.call('HSETNX', KEYS[1], 'since', now)
local failures = redis.call('HINCRBY', KEYS[1], 'failures', 1)
if failures >= {FAILURES_TO_OPEN} and now - redis.call('HGET', KEYS[1], 'since') >= {FAILING_SECONDS_TO_OPEN} then
    redis.call('HSET', KEYS[1], 'open_until', now + {OPEN_SECONDS})
end
redis.call('EXPIRE', KEYS[1], {FORGET_SECONDS})
"""


class Circuit(StrEnum):
    CLOSED = "closed"
    OPEN = "open"
    HALF_OPEN = "half_open"  # whoever is told this sends the probe


class Breaker:
    def __init__(self, redis: Redis, key: str, clock: Callable[[], float] | None = None) -> None:
        self._redis, self._key, self._clock = redis, key, clock
        self._enter, self._fail = redis.register_script(_ENTER), redis.register_script(_FAIL)

    async def enter(self) -> Circuit:
        return Circuit((await self._enter([self._key], self._now())).decode())

    async def failed(self) -> None:
        await self._fail([self._key], self._now())

    async def succeeded(self) -> None:
        await self._redis.delete(self._key)

    def _now(self) -> list[float]:
        return [self._clock()] if self._clock else []
