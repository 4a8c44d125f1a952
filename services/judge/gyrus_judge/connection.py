"""A worker's link to the provider: an event loop for its requests, and what it shares with other workers in Redis."""

import asyncio
import hashlib
import random
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

import structlog
from redis.asyncio import Redis

from gyrus_judge import metrics
from gyrus_judge.breaker import Breaker, Circuit
from gyrus_judge.client import JudgeClient
from gyrus_judge.limiter import Limiter
from gyrus_judge.packing import Batch
from gyrus_judge.replies import Success, may_be_billed
from gyrus_shared.messages.judge import Content
from gyrus_shared.outbound.errors import ErrorKind
from gyrus_shared.providers import Provider
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.queueing import queues

log = structlog.get_logger()
T = TypeVar("T")

SHORTEST_TIMEOUT_SECONDS = 10
PAUSE_SECONDS = (0.5, 1)  # after a 429 that names no time
ALIAS_SECONDS = 600  # how long an alias is trusted to mean the model that last answered for it
PINNED_SECONDS = 86_400
_OUTAGE = (ErrorKind.SERVER_ERROR, ErrorKind.UNREACHABLE, ErrorKind.LOST, ErrorKind.TIMED_OUT, ErrorKind.MALFORMED)


class ProviderConnection:
    def __init__(self, provider: Provider, requests_per_second: float, tokens_per_second: float) -> None:
        self.provider = provider
        self.endpoint = hashlib.sha256(provider.url.encode()).hexdigest()[:16]
        self.model_key = f"gyrus:judge:{self.endpoint}:model:{provider.model}"
        timeout = queues.REDIS_TIMEOUT_SECONDS
        self._redis = Redis.from_url(
            queues.redis_url(), socket_timeout=timeout, socket_connect_timeout=timeout, max_connections=2000
        )
        self.limiter = Limiter(self._redis, f"gyrus:judge:{self.endpoint}:rate", requests_per_second, tokens_per_second)
        self.breaker = Breaker(self._redis, f"gyrus:judge:{self.endpoint}:circuit")
        self._client = JudgeClient(provider)
        self._exchanges: set[asyncio.Task[Success | ModelUnavailable]] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="judge-requests", daemon=True)
        self._thread.start()

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work` on the loop, from a worker's thread."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def answering_model(self) -> str | None:
        """What the configured name stands for, if a reply has told lately."""
        model = queues.redis().get(self.model_key)
        return model.decode() if isinstance(model, bytes) else None

    async def circuit(self) -> Circuit:
        circuit = await self.breaker.enter()
        metrics.CIRCUIT_OPEN.set(circuit is not Circuit.CLOSED)
        return circuit

    async def exchange(self, state: Content, batch: Batch, seconds: float) -> Success | ModelUnavailable:
        """One request. It outlives a caller with a short deadline: only its end tells an outage from a slow moment."""
        task = asyncio.create_task(self._exchange(state, batch, max(seconds, SHORTEST_TIMEOUT_SECONDS)))
        self._exchanges.add(task)
        task.add_done_callback(self._exchanges.discard)
        return await asyncio.shield(task)

    def close(self) -> None:
        self.wait_for(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _exchange(self, state: Content, batch: Batch, seconds: float) -> Success | ModelUnavailable:
        metrics.BATCH_SIZE.observe(len(batch.items))
        with metrics.REQUEST_SECONDS.time():
            reply = await self._client.ask(state, [item.question for item in batch.items], seconds)
        await (self._share_success(batch, reply) if isinstance(reply, Success) else self._share_failure(batch, reply))
        return reply

    async def _share_success(self, batch: Batch, reply: Success) -> None:
        await self.breaker.succeeded()
        metrics.CIRCUIT_OPEN.set(0)
        pinned = reply.model == self.provider.model
        await self._redis.set(self.model_key, reply.model, ex=PINNED_SECONDS if pinned else ALIAS_SECONDS)
        if reply.billed.input_tokens is not None:
            await self.limiter.refund(batch.tokens - reply.billed.input_tokens)

    async def _share_failure(self, batch: Batch, failure: ModelUnavailable) -> None:
        metrics.ERRORS.labels(failure.kind).inc()
        log.warning("request failed", kind=failure.kind, cause=str(failure), questions=len(batch.items))
        await (self.breaker.failed() if failure.kind in _OUTAGE else self.breaker.succeeded())
        if not may_be_billed(failure):
            await self.limiter.refund(batch.tokens)
        if failure.kind is ErrorKind.RATE_LIMITED and failure.wait is None:
            await self.limiter.pause(random.uniform(*PAUSE_SECONDS))
        elif failure.kind in (ErrorKind.RATE_LIMITED, ErrorKind.SERVER_ERROR) and failure.wait is not None:
            await self.limiter.pause(failure.wait)

    async def _close(self) -> None:
        for task in self._exchanges:
            task.cancel()
        await asyncio.gather(*self._exchanges, return_exceptions=True)
        await self._client.close()
        await self._redis.aclose()
