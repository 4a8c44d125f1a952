"""Sends one call's questions, most important first, and gives each fault its handling."""

import asyncio
import heapq
import random
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from redis import RedisError

from gyrus_judge import metrics
from gyrus_judge.breaker import Circuit
from gyrus_judge.budget import Purse
from gyrus_judge.cache import Known
from gyrus_judge.limiter import Waiter
from gyrus_judge.link import Link
from gyrus_judge.packing import CONTROL, Batch, Item, pack
from gyrus_judge.replies import Failure, Fault, Success
from gyrus_shared.messages.judge import LONGEST_CALL_SECONDS, Answer, JudgeRequest, Reason
from gyrus_shared.providers.tokens import estimate_tokens

ATTEMPTS = 3
FIRST_BACKOFF_SECONDS = 0.2
ANSWER_SECONDS = 0.35  # the usual time for an answer: a request with less left would be paid for in vain
HOPELESS_TOKENS = 48_000  # an estimate is never so high that this much would fit the window of 32,000
BLOCKED_PARTS = 4  # finds one blocked question among 64 in three rounds; halving takes six, and as many requests

# No other request of the call would fare better.
_FATAL = {
    Fault.NO_KEY: Reason.BAD_KEY,
    Fault.BAD_KEY: Reason.BAD_KEY,
    Fault.NO_CREDIT: Reason.NO_CREDIT,
    Fault.NOT_FOUND: Reason.REJECTED,
}


class Sender:
    def __init__(self, link: Link, tenant_id: int, request: JudgeRequest, purse: Purse) -> None:
        self.model: str | None = None  # the last to answer
        self.answers: dict[Item, Answer] = {}
        self.reasons: dict[Item, Reason] = {}
        self._link, self._tenant_id, self._request, self._purse = link, tenant_id, request, purse
        self._deadline = time.monotonic() + min(request.deadline - time.time(), LONGEST_CALL_SECONDS)
        self._state_tokens = estimate_tokens(request.state)
        self._by_model: dict[str, dict[Item, Answer]] = defaultdict(dict)
        self._pending: list[Batch] = []  # a heap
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
                    elif batch := self._affordable(heapq.heappop(self._pending)):
                        circuit = await self._link.circuit()
                        if reason := await self._obstacle(batch, circuit):
                            self._give_up(batch.items, reason)
                            continue
                        receipt = self._purse.charge(batch.tokens)
                        flying.add(task := tasks.create_task(self._attempt(batch, receipt)))
                        if circuit is Circuit.HALF_OPEN:
                            await task  # the rest follow if the probe closes the circuit

    def _affordable(self, batch: Batch) -> Batch | None:
        """As much of the batch as the purse can pay for. If that is not all, what is less important is left too."""
        kept = batch
        while kept.items and not self._purse.affords(kept.tokens):
            kept = replace(kept, items=kept.items[:-1])
        if kept is not batch:
            self._give_up(batch.items[len(kept.items) :], self._purse.cap)
            while self._pending:
                self._give_up(self._pending.pop().items, self._purse.cap)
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

    async def _attempt(self, batch: Batch, receipt: int) -> None:
        reply = await self._link.exchange(self._request.state, batch, self._deadline - time.monotonic())
        self._purse.settle(receipt, reply)
        if isinstance(reply, Failure):
            await self._recover(batch, reply)
        elif missing := self._keep(batch, reply):
            await self._retry(replace(batch, items=missing), Reason.MALFORMED)

    def _keep(self, batch: Batch, reply: Success) -> list[Item]:
        self.model = reply.model
        for item, answer in zip(batch.items, reply.answers, strict=True):
            if answer:
                self.answers[item] = answer
                if item is not CONTROL:
                    self._by_model[reply.model][item] = answer
        return [item for item in batch.items if item not in self.answers]

    async def _recover(self, batch: Batch, failure: Failure) -> None:
        match failure.fault:
            case Fault.RATE_LIMITED:
                self._queue(batch)  # the limiter now holds everyone back, and knows whether the deadline allows it
            case Fault.TOO_LARGE:
                self._narrow(batch, 2, Reason.TOO_LARGE)
            case Fault.BLOCKED:
                self._narrow(batch, BLOCKED_PARTS, Reason.BLOCKED)
            case Fault.INVALID:
                self._give_up(batch.items, Reason.REJECTED)
            case Fault.MALFORMED:
                await self._retry(batch, Reason.MALFORMED)
            case Fault.SERVER_ERROR | Fault.UNREACHABLE | Fault.LOST:
                await self._retry(batch, Reason.UNAVAILABLE)
            case fatal:
                self._halted = _FATAL[fatal]
                self._give_up(batch.items, self._halted)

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

    async def _retry(self, batch: Batch, reason: Reason) -> None:
        backoff = FIRST_BACKOFF_SECONDS * 2**batch.failures * random.uniform(0.5, 1)
        if batch.failures + 1 >= ATTEMPTS or time.monotonic() + backoff + ANSWER_SECONDS > self._deadline:
            self._give_up(batch.items, reason)
            return
        await asyncio.sleep(backoff)
        self._queue(replace(batch, failures=batch.failures + 1))

    def _queue(self, *batches: Batch) -> None:
        for batch in batches:
            heapq.heappush(self._pending, batch)

    def _give_up(self, items: Iterable[Item], reason: Reason) -> None:
        self.reasons |= dict.fromkeys(items, reason)
