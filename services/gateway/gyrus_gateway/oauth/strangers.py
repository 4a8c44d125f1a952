"""Limits on what anyone may ask for without a credential."""

from gyrus_shared.errors import Busy
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.calling import redis_explained


def count_request(key: str, most_a_minute: int, refusal: str) -> None:
    with redis_explained():
        counting = queues.redis().pipeline()
        counting.set(key, 0, nx=True, ex=60)
        counting.incr(key)
        _, requests = counting.execute()
    if requests > most_a_minute:
        raise Busy(f"{refusal} Try again in a minute.", retry_after=60)
