"""The caller's side of a call: when to send it, when to give up, and how to read what comes back.

`Exchange` holds those rules. `call` drives it from a worker's thread, and the gateway drives it from its event loop.
"""

import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Generic

import structlog
from kombu.exceptions import OperationalError
from redis import RedisError

from gyrus_shared import queues
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, Unavailable
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages.calls import Call, Caller, Envelope, InRepo, Reply, Request


class Exchange(Generic[Request, Reply]):
    def __init__(
        self, call: Call[Request, Reply], caller: Caller, request: Request, timeout: float | None = None
    ) -> None:
        """Blocks on Postgres if the request names a repository, whose pool is to answer."""
        self.call, self.timeout = call, timeout or call.timeout
        self.pool = _pool_of(caller, request) if isinstance(request, InRepo) else queues.DEFAULT_POOL
        self.envelope = Envelope(
            call_id=uuid.uuid4().hex,
            request_id=structlog.contextvars.get_contextvars().get("request_id", ""),
            sent_at=time.time(),
            caller=caller,
            request=request.model_dump(mode="json"),
        )
        self.queue = queues.queue_name(call.service, self.pool)
        self.reply_key = queues.reply_key(caller.tenant_id, self.envelope.call_id)
        self._deadline = time.monotonic() + self.timeout
        self._sent_to: set[object] = set()
        self._sends = 0

    def is_due(self, live_workers: Iterable[object]) -> bool:
        """Whether to send the call now. Raises once no reply can be expected."""
        service, workers = self.call.service, set(live_workers)
        if not workers:
            raise Unavailable(f"The {service} service is down: pool {self.pool!r} has no worker. Try `gyrus doctor`.")
        if self._sent_to and self._sent_to <= workers:
            return False
        # A worker that has gone may have taken the call with it. Only one resend: the call may be what killed it.
        if self._sends == 2:
            raise Unavailable(f"The {service} service stopped twice while answering. See `gyrus logs`.")
        self._sent_to, self._sends = workers, self._sends + 1
        return True

    def send(self) -> None:
        message = self.envelope.model_dump_json()
        queues.celery_app().send_task(self.call.name, [message], queue=self.queue, expires=self.timeout)

    def patience(self) -> float:
        """How long to wait for a frame before looking at the workers again. Raises when time is up."""
        if (left := self._deadline - time.monotonic()) <= 0:
            raise Unavailable(f"The {self.call.service} service did not answer within {self.timeout:.3g} s.")
        return max(0.01, min(queues.HEARTBEAT_SECONDS, left))  # to Redis, 0 means for ever

    def reply(self, frame: bytes | str) -> Reply:
        status, body = queues.read_frame(frame)
        if status != 200:
            raise GyrusError.with_status(status, body)
        return self.call.reply.model_validate_json(body)


def call(what: Call[Request, Reply], caller: Caller, request: Request, *, timeout: float | None = None) -> Reply:
    """Ask another service and wait. Raises `Unavailable` at once if it has no worker, and after `timeout` seconds."""
    exchange, redis = Exchange(what, caller, request, timeout), queues.redis()
    with redis_explained():
        while True:
            patience = exchange.patience()
            if exchange.is_due(redis.zrangebyscore(*queues.live_range(exchange.queue, redis.time()[0]))):
                exchange.send()
            if popped := redis.blpop([exchange.reply_key], timeout=patience):
                return exchange.reply(popped[1])


@contextmanager
def redis_explained() -> Iterator[None]:
    try:
        yield
    except (RedisError, OperationalError) as error:
        raise Unavailable("Redis is not answering. Try again shortly; `gyrus doctor` checks it.") from error


def _pool_of(caller: Caller, request: InRepo) -> str:
    with transaction(caller) as db:
        return find_repo(db, request.routed_by).pool
