"""Rates of requests, counted in Redis so that every replica of the gateway shares them."""

import functools
from importlib.resources import files
from typing import NamedTuple

import anyio
from prometheus_client import Counter
from redis import RedisError
from redis.commands.core import AsyncScript

from gyrus_gateway.dispatch import redis
from gyrus_gateway.tenancy.holders import KeyHolder
from gyrus_shared.errors import Busy
from gyrus_shared.queueing import queues

REFUSED = Counter("gyrus_requests_limited", "Requests refused for their rate", ["limit"])
UNCOUNTED = Counter("gyrus_requests_uncounted", "Requests let through because Redis did not answer")

MAX_WAIT_SECONDS = 3

# In the order of limits.lua.
_LIMITS = {
    "key_per_minute": "This key may make {:,} requests a minute",
    "tenant_per_minute": "This tenant may make {:,} requests a minute",
    "tenant_per_day": "This tenant may make {:,} requests a day (UTC)",
}


class LimitRefusal(NamedTuple):
    error: Busy
    is_repeat: bool  # the key was refused within the last minute too


async def count_request(holder: KeyHolder) -> LimitRefusal | None:
    """Without Redis nothing is refused: what is costly needs Redis anyway, and revoking a key must still work."""
    tenant, key = f"gyrus:limit:{holder.caller.tenant_id}", holder.caller.key_id
    counters = [f"{tenant}:key:{key}", f"{tenant}:minute", f"{tenant}:day", f"{tenant}:refused:{key}"]
    try:
        queues.fail_if_frozen()
        with anyio.fail_after(MAX_WAIT_SECONDS):
            which, seconds, is_first = await _script()(counters, [getattr(holder, limit) for limit in _LIMITS])
    except (RedisError, TimeoutError):
        UNCOUNTED.inc()
        return None
    if not which:
        return None
    limit = list(_LIMITS)[which - 1]
    REFUSED.labels(limit).inc()
    detail = f"{_LIMITS[limit].format(getattr(holder, limit))}. Try again in {seconds:,} s."
    return LimitRefusal(Busy(detail, retry_after=seconds), is_repeat=not is_first)


@functools.cache
def _script() -> AsyncScript:
    return redis().register_script(files(__package__).joinpath("limits.lua").read_text(encoding="utf-8"))
