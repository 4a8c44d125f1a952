"""When a request that failed is sent again.

for attempt in policy.retrying(deadline=deadline):
    with attempt:
        return send()  # raises RequestFailed
"""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random

from gyrus_shared.outbound.errors import RequestFailed


@dataclass(frozen=True)
class RetryPolicy:
    """Waits for as long as the server asks, or else twice as long each time. The last error is raised."""

    attempts: int
    first_wait: float  # in seconds
    longest_wait: float  # a server that asks for more is not waited for

    def retrying(self, *, deadline: float = math.inf) -> Retrying:
        """No attempt starts after `deadline`, which is on the monotonic clock."""
        return Retrying(sleep=time.sleep, **self._strategies(deadline, lambda: True))

    def async_retrying(
        self,
        *,
        deadline: float = math.inf,
        only_if: Callable[[], bool] = lambda: True,
        before_wait: Callable[[], None] = lambda: None,
    ) -> AsyncRetrying:
        strategies = self._strategies(deadline, only_if)
        return AsyncRetrying(sleep=asyncio.sleep, before_sleep=lambda _: before_wait(), **strategies)

    def _strategies(self, deadline: float, only_if: Callable[[], bool]) -> dict[str, Any]:
        backoff = wait_exponential(self.first_wait) + wait_random(0, self.first_wait / 2)

        def wait(state: RetryCallState) -> float:
            error = state.outcome and state.outcome.exception()
            if isinstance(error, RequestFailed) and error.wait is not None:
                return error.wait
            return min(backoff(state), self.longest_wait)

        def stop(state: RetryCallState) -> bool:
            is_too_long = state.upcoming_sleep > min(self.longest_wait, deadline - time.monotonic())
            return state.attempt_number >= self.attempts or is_too_long

        retry = retry_if_exception(lambda error: isinstance(error, RequestFailed) and error.transient and only_if())
        return {"retry": retry, "wait": wait, "stop": stop, "reraise": True}
