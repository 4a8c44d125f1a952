"""Sends one call's questions, most important first, and handles each kind of error."""

import asyncio
import heapq
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from redis import RedisError

from gyrus_judge import metrics
from gyrus_judge.breaker import Circuit
from gyrus_judge.budget import CallBudget
from gyrus_judge.cache import Known
from gyrus_judge.connection import ProviderConnection
from gyrus_judge.limiter import Waiter
from gyrus_judge.packing import CONTROL, Batch, Item, pack
from gyrus_judge.replies import Declined, Success
from gyrus_shared.messages.judge import LONGEST_CALL_SECONDS, Answer, JudgeRequest
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.outbound.errors import ErrorKind
from gyrus_shared.outbound.retrying import RetryPolicy
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.tokens import estimate_tokens

RETRIES = RetryPolicy(attempts=3, first_wait=0.12, longest_wait=1)
ANSWER_SECONDS = 0.35  # the usual time for an answer: a request with less left would be paid for in vain
HOPELESS_TOKENS = 48_000  # a question estimated at this many cannot fit the window of 32,000 tokens
BLOCKED_PARTS = 4  # finds one blocked question among 64 in three rounds; halving takes six, and as many requests

# No other request of the call would fare better.
_FATAL: dict[ErrorKind | None, Reason] = {
    ErrorKind.NO_KEY: Reason.BAD_KEY,
    ErrorKind.BAD_KEY: Reason.BAD_KEY,
    ErrorKind.FORBIDDEN: Reason.BAD_KEY,
    ErrorKind.NO_CREDIT: Reason.NO_CREDIT,
    ErrorKind.NOT_FOUND: Reason.REJECTED,
}


class _Admitted(NamedTuple):
    batch: Batch
    receipt: int
    is_probe: bool  # of a provider that was failing


class Sender:
    def __init__(self, link: ProviderConnection, tenant_id: int, request: JudgeRequest, budget: CallBudget) -> None:
        self.model: str | None = None  # the last to answer
        self.answers: dict[Item, Answer] = {}
        self.reasons: dict[Item, Reason] = {}
        self._link, self._tenant_id, self._request, self._budget = link, tenant_id, request, budget
        self._deadline = time.monotonic() + min(request.deadline - time.time(), LONGEST_CALL_SECONDS)
        self._state_tokens = estimate_tokens(request.state)
        self._by_model: dict[str, dict[Item, Answer]] = defaultdict(dict)
        self._pending: list[Batch] = []  # a heap
        self._admitting = asyncio.Lock()
        self._halted: Reason | None = None
        self._control_sent = False

    @property
    def learnt(self) -> Known:
        # Unless the control got through, the firewall may have objected to the state, or to us.
        blocked = [item for item, reason in self.reasons.items() if reason is Reason.BLOCKED]
        return Known(self._by_model, blocked if CONTROL in self.answers else [])

    def send(self, items: Iterable[Item]) -> None:
        """Returns by the deadline, with each item in `answers` or in `reasons`."""
        items = sorted(items, key=lambda item: item.rank)
        hopeless = {item for item in items if self._state_tokens + item.tokens > HOPELESS_TOKENS}
        self._pending.clear()  # what an earlier round left at the deadline
        self._give_up(hopeless, Reason.TOO_LARGE)
        self._queue(*pack((item for item in items if item not in hopeless), self._state_tokens))
        try:
            self._link.wait_for(self._drain())
        except* RedisError:  # without the shared limit nothing more is sent
            self._halted = Reason.UNAVAILABLE
        for item in items:
            if item not in self.answers:
                self.reasons.setdefault(item, self._halted or Reason.DEADLINE)

    async def _drain(self) -> None:
        flying: set[asyncio.Task[None]] = set()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._deadline - time.monotonic()), asyncio.TaskGroup() as tasks:
                while (flying := {task for task in flying if not task.done()}) or self._pending:
                    if not self._pending:
                        await asyncio.wait(flying, return_when=asyncio.FIRST_COMPLETED)
                    elif admitted := await self._admit(heapq.heappop(self._pending)):
                        flying.add(task := tasks.create_task(self._deliver(admitted)))
                        if admitted.is_probe:
                            await task  # the rest follow if it closes the circuit

    async def _admit(self, wanted: Batch) -> _Admitted | None:
        """Checks the budget, the breaker and the rate limit. One batch at a time, so that no money counts twice."""
        async with self._admitting:
            if not (batch := self._affordable(wanted)):
                return None
            circuit = await self._link.circuit()
            if reason := await self._obstacle(batch, circuit):
                self._give_up(batch.items, reason)
                return None
            return _Admitted(batch, self._budget.charge(batch.tokens), is_probe=circuit is Circuit.HALF_OPEN)

    def _affordable(self, batch: Batch) -> Batch | None:
        """As much of the batch as the budget can pay for. If that is not all, what is less important is left too."""
        kept = batch
        while kept.items and not self._budget.affords(kept.tokens):
            kept = replace(kept, items=kept.items[:-1])
        if kept is not batch:
            self._give_up(batch.items[len(kept.items) :], self._budget.cap)
            while self._pending:
                self._give_up(self._pending.pop().items, self._budget.cap)
        return kept if kept.items else None

    async def _obstacle(self, batch: Batch, circuit: Circuit) -> Reason | None:
        """Wait for the batch's turn, or say at once why it will have none."""
        if self._halted or circuit is Circuit.OPEN:
            return self._halted or Reason.UNAVAILABLE
        if time.monotonic() > (latest := self._deadline - ANSWER_SECONDS):
            return Reason.DEADLINE
        priority = self._request.priority
        with metrics.WAIT_SECONDS.labels(priority).time():
            admitted = await self._link.limiter.admit(Waiter(self._tenant_id, priority, batch.tokens), latest)
        return self._halted if admitted else Reason.BUSY

    async def _deliver(self, first: _Admitted) -> None:
        """Each retry is admitted anew, and holds only the questions that still lack an answer."""
        batch = first.batch
        try:
            async for attempt in RETRIES.async_retrying(deadline=self._deadline - ANSWER_SECONDS):
                with attempt:
                    if not (admitted := first if attempt.retry_state.attempt_number == 1 else await self._admit(batch)):
                        return
                    batch = admitted.batch
                    if missing := await self._attempt(batch, admitted.receipt):
                        batch = replace(batch, items=missing)
                        raise ModelUnavailable("answers are missing", ErrorKind.MALFORMED, transient=True)
        except ModelUnavailable as error:
            self._give_up(batch.items, Reason.MALFORMED if error.kind is ErrorKind.MALFORMED else Reason.UNAVAILABLE)

    async def _attempt(self, batch: Batch, receipt: int) -> list[Item]:
        """Gives the questions that a reply left out. Raises if the whole batch is worth sending again."""
        reply = await self._link.exchange(self._request.state, batch, self._deadline - time.monotonic())
        self._budget.settle(receipt, reply)
        if isinstance(reply, Success):
            return self._keep(batch, reply)
        self._recover(batch, reply)
        return []

    def _keep(self, batch: Batch, reply: Success) -> list[Item]:
        self.model, missing = reply.model, []
        for item, answer in zip(batch.items, reply.answers, strict=True):
            if answer is None:
                missing.append(item)
            elif isinstance(answer, Declined):
                self._give_up([item], Reason.REFUSED)
            else:
                self.answers[item] = answer
                if item is not CONTROL:
                    self._by_model[reply.model][item] = answer
        return missing

    def _recover(self, batch: Batch, error: ModelUnavailable) -> None:
        match error.kind:
            case ErrorKind.RATE_LIMITED:
                self._queue(batch)  # the limiter now holds everyone back, and knows whether the deadline allows it
            case ErrorKind.TOO_LARGE:
                self._narrow(batch, 2, Reason.TOO_LARGE)
            case ErrorKind.BLOCKED:
                self._narrow(batch, BLOCKED_PARTS, Reason.BLOCKED)
            case ErrorKind.INVALID:
                self._give_up(batch.items, Reason.REJECTED)
            case kind if kind in _FATAL:
                self._halted = _FATAL[kind]
                self._give_up(batch.items, self._halted)
            case kind:  # without its `wait`, which the limiter keeps for all workers
                raise ModelUnavailable(str(error), kind, transient=True)

    def _narrow(self, batch: Batch, parts: int, reason: Reason) -> None:
        """Split a refused batch until the question at fault stands alone. The control tells if none is at fault."""
        if CONTROL in batch.items:
            self._halted = reason
        elif not self._control_sent and (reason is Reason.BLOCKED or len(batch.items) == 1):
            self._control_sent = True
            self._queue(Batch([CONTROL], self._state_tokens))
        if len(batch.items) == 1:
            self._give_up(batch.items, reason)
        else:
            self._queue(*batch.split(parts))

    def _queue(self, *batches: Batch) -> None:
        for batch in batches:
            heapq.heappush(self._pending, batch)

    def _give_up(self, items: Iterable[Item], reason: Reason) -> None:
        self.reasons |= dict.fromkeys(items, reason)
