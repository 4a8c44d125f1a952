"""Keeps calls to providers within the monthly caps, also when many are under way at once."""

import math
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from redis import RedisError

from gyrus_shared.database import transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.providers import Provider
from gyrus_shared.providers.usage import NO_KEY, budgets_of, remaining_budget, this_month
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.calling import redis_explained

HOLDS_KEPT_SECONDS = 3600  # longer than any call


class Objection(NamedTuple):
    reason: Reason
    explanation: str


def cap_objection(provider: Provider, left: float, cost: float = 0) -> Objection | None:
    """Why a call of this cost may not be made, with `left` dollars under the caps."""
    if left <= cost:
        state = "leaves too little" if left else "is reached"
        return Objection(Reason.MONTHLY_CAP, f"The monthly spending cap {state}; `gyrus usage` shows it.")
    if left < math.inf and provider.lacks_price:
        return Objection(Reason.NO_PRICE, provider.price_advice)
    return None


@contextmanager
def holding(caller: Caller, dollars: float, seconds: float) -> Iterator[float]:
    """Reserves money against the tenant's later calls, and yields what its earlier calls leave of the month's cap.

    Record usage before leaving. Holds are read before usage, so a cost may then be seen twice but is never missed. The
    hold of a worker that dies ends after `seconds`.
    """
    if remaining_budget(caller) == math.inf:
        yield math.inf
        return
    name, now = f"gyrus:holds:{caller.tenant_id}", time.time()
    mine = f"{uuid.uuid4().hex} {caller.key_id or NO_KEY} {dollars!r}"
    with redis_explained(), queues.redis().pipeline() as atomically:
        atomically.zremrangebyscore(name, 0, now)
        atomically.zrange(name, 0, -1)
        atomically.zadd(name, {mine: now + seconds})
        atomically.expire(name, HOLDS_KEPT_SECONDS)
        earlier = [hold.split() for hold in atomically.execute()[1]]
    try:
        yield _left_beside(caller, [(int(key_id), float(amount)) for _, key_id, amount in earlier])
    finally:
        with suppress(RedisError):
            queues.redis().zrem(name, mine)


def _left_beside(caller: Caller, holds: list[tuple[int, float]]) -> float:
    with transaction(caller) as db:
        tenant, key = budgets_of(db, caller, this_month())
    tenant.spent += math.fsum(amount for _, amount in holds)
    key.spent += math.fsum(amount for key_id, amount in holds if key_id == caller.key_id)
    return min(tenant.left, key.left)
