"""The calls that wait for a thread, and how many may.

Workers take every message at once, so the length of Celery's list says nothing. A call is in this set from when it
is sent until a thread starts on it or its caller gives up.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gyrus_shared.queueing import queues

START_SECONDS = 20  # a call that no thread has started by then is withdrawn
FORGOTTEN_SECONDS = 40  # a call that still waits after this long has lost its caller
MOST_PER_WORKER = 256
# When the queue is not moving, new calls are refused long before it reaches that size.
CROWD, CROWD_SECONDS = 32, 5
TENANT_FLOOR = 8  # however long the queue, a tenant may have this many in it: another's flood must not shut it out


class WaitingCall(NamedTuple):
    reply_key: str
    seconds: float


def join(queue: str, reply_key: str, now: float) -> list[WaitingCall]:
    """Adds a call to the set, and returns the calls ahead of it. `now` is on Redis's clock."""
    key = queues.waiting_key(queue)
    with queues.redis().pipeline() as pipeline:
        pipeline.zremrangebyscore(key, 0, now - FORGOTTEN_SECONDS)
        pipeline.zrange(key, 0, -1, withscores=True)
        pipeline.zadd(key, {reply_key: now})
        pipeline.expire(key, FORGOTTEN_SECONDS)
        _, ahead, *_ = pipeline.execute()
    return [WaitingCall(member.decode(), now - since) for member, since in ahead]


def has_room(ahead: Sequence[WaitingCall], tenant_id: int, workers: int) -> bool:
    is_stuck = len(ahead) >= CROWD and ahead[0].seconds > CROWD_SECONDS
    if len(ahead) < MOST_PER_WORKER * workers and not is_stuck:
        return True
    theirs = queues.reply_key(tenant_id, "")
    return sum(each.reply_key.startswith(theirs) for each in ahead) < TENANT_FLOOR


def take(queue: str, reply_key: str, taker: str, seconds: int) -> bool:
    """True for only the first to try: a worker that would start the call, or its caller withdrawing it."""
    with queues.redis().pipeline() as pipeline:
        pipeline.set(queues.claim_key(reply_key), taker, nx=True, ex=seconds)
        pipeline.zrem(queues.waiting_key(queue), reply_key)
        is_first, _ = pipeline.execute()
    return bool(is_first)


def depth_and_age(queue: str, now: float) -> tuple[int, float]:
    key, since = queues.waiting_key(queue), now - FORGOTTEN_SECONDS
    with queues.redis().pipeline() as pipeline:
        pipeline.zcount(key, since, "+inf")
        pipeline.zrangebyscore(key, since, "+inf", 0, 1, withscores=True)
        depth, oldest = pipeline.execute()
    return depth, max(0, now - oldest[0][1]) if oldest else 0
