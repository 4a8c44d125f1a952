"""The caller's side of a call: when to send it, when to give up, and how to read what comes back.

`PendingCall` holds those rules. `call` drives it from a worker's thread, and the gateway drives it from its event loop.
"""

import math
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Generic, NamedTuple, TypedDict

from kombu.exceptions import OperationalError
from prometheus_client import Counter
from redis import RedisError, ResponseError
from redis import TimeoutError as RedisTimeout

from gyrus_shared.database import transaction
from gyrus_shared.errors import Busy, GyrusError, InProgress, NotReady, Unavailable
from gyrus_shared.index.repos import find_repo
from gyrus_shared.logs import current_request_id
from gyrus_shared.messages.calls import Call, Caller, Envelope, InRepo, Reply, Request, StreamedCall
from gyrus_shared.queueing import backlog, queues

LOOK_SECONDS = 3  # between checks on a call. More often, and checking a full queue's calls would use a whole core

IN_PROGRESS_SHARE = 0.8  # of a call's time, during which it is sent again while what it needs is being prepared

SHED = Counter("gyrus_calls_shed", "Calls refused because their queue was full or too slow", ["queue", "pool"])


class CallState(NamedTuple):
    """What Redis says of a call and its queue, at one moment."""

    now: float
    live: set[bytes]  # the workers that take new calls
    is_queued: bool
    taker: bytes | None
    is_claimed: bool  # a live worker has claimed it, or has answered


class Awaited(TypedDict):
    """The arguments of Redis's XREAD. A crowd that kept asking instead would slow the work that it waits for."""

    streams: dict[Any, Any]
    block: int  # in milliseconds


class PendingCall(Generic[Request, Reply]):
    def __init__(
        self,
        call: Call[Request, Reply],
        caller: Caller,
        request: Request,
        *,
        pool: str | None = None,
        timeout: float | None = None,
    ) -> None:
        """Without `pool`, blocks on Postgres if the request names a repository, whose pool is to answer."""
        self.call, self.timeout = call, timeout or call.timeout
        self.pool = pool or (_pool_of(caller, request) if isinstance(request, InRepo) else queues.DEFAULT_POOL)
        self.envelope = Envelope(
            call_id=uuid.uuid4().hex,
            request_id=current_request_id() or "",
            sent_at=time.time(),
            caller=caller,
            request=request.model_dump(mode="json"),
        )
        self.queue = queues.queue_name(call.service, self.pool)
        self.reply_key = queues.reply_key(caller.tenant_id, self.envelope.call_id)
        self.is_waiting = False  # sent, and as far as is known not started
        self._deadline = time.monotonic() + self.timeout
        self._sent_to: set[bytes] = set()
        self._sends, self._sent_at = 0, 0.0
        self._shed = SHED.labels(call.service, self.pool)

    def ensure_sent(self) -> None:
        """Sends the call, again if need be. Raises once no reply can be expected. Blocks on Redis."""
        queues.fail_if_frozen()
        service, seen = self.call.service, self._look()
        is_lost = self._sends > 0 and not seen.is_queued  # by a worker that died, or with all that Redis held
        if seen.is_claimed:
            self.is_waiting = False
        elif is_lost and isinstance(self.call, StreamedCall):
            cause = f"The {service} service stopped" if seen.taker else "Redis was restarted"
            raise Unavailable(f"{cause} while answering. Try again; `gyrus logs` has more.")
        elif not seen.live and _redis_has_just_started():
            pass  # no worker has sent a heartbeat to this Redis yet
        elif not seen.live:
            raise Unavailable(f"The {service} service is down: pool {self.pool!r} has no worker. Try `gyrus doctor`.")
        elif is_lost or not self._sends or not self._sent_to <= seen.live:  # a worker that has gone may have had it
            self._send(seen.live, seen.now, is_abandoned=bool(seen.taker))
        elif self.is_waiting and seen.now - self._sent_at > backlog.START_SECONDS and self.withdraw():
            raise self._too_busy()

    def withdraw(self) -> bool:
        """Takes the call back. Returns whether that came before any worker started on it."""
        was_waiting, self.is_waiting = self.is_waiting, False
        with suppress(RedisError):
            queues.fail_if_frozen()
            return was_waiting and backlog.take(self.queue, self.reply_key, "nobody", self.call.timeout)
        return False

    def seconds_to_wait(self) -> float:
        """How long to wait for a frame before looking at the workers again. Raises when time is up."""
        if (left := self._deadline - time.monotonic()) <= 0:
            raise Unavailable(f"The {self.call.service} service did not answer within {self.timeout:.3g} s.")
        until_next_look = LOOK_SECONDS if self._sends else queues.HEARTBEAT_SECONDS
        return max(0.01, min(until_next_look, left))  # to Redis, 0 means for ever

    def reply(self, frame: bytes | str) -> Reply:
        return self.call.reply.model_validate_json(self.body(frame))

    def body(self, frame: bytes | str) -> str:
        """The reply as JSON."""
        self.is_waiting = False
        status, body = queues.read_frame(frame)
        if status == InProgress.status:
            topic, _, detail = body.partition(" ")
            raise InProgress(detail, topic)
        if status != 200:
            raise GyrusError.with_status(status, body)
        return body

    def start_over(self, progress: InProgress) -> Awaited:
        """Makes it a new call, and gives what to wait for before sending it. Raises when time is nearly up."""
        caller, waited = self.envelope.caller, self.timeout - (self._deadline - time.monotonic())
        patience = min(IN_PROGRESS_SHARE * self.timeout, math.inf if caller.max_wait is None else caller.max_wait)
        if waited > patience:
            raise NotReady(str(progress))
        self.envelope = self.envelope.model_copy(update={"call_id": uuid.uuid4().hex, "sent_at": time.time()})
        self.reply_key, self._sends = queues.reply_key(caller.tenant_id, self.envelope.call_id), 0
        # From before the call was sent, since the announcement may have overtaken its reply.
        streams = {queues.topic_key(caller.tenant_id, progress.topic): int(1000 * self._sent_at) - 1}
        return Awaited(streams=streams, block=math.ceil(1000 * min(LOOK_SECONDS, patience - waited)) or 1)

    def _look(self) -> CallState:
        with queues.redis().pipeline() as look:
            look.time()
            look.zrange(queues.workers_key(self.queue), 0, -1, withscores=True)
            look.zrange(queues.leaving_key(self.queue), 0, -1, withscores=True)
            look.zscore(queues.waiting_key(self.queue), self.reply_key)
            look.get(queues.claim_key(self.reply_key))
            look.llen(self.reply_key)
            (seconds, microseconds), *heartbeats, queued_at, taker, has_reply = look.execute()
        since = seconds - queues.PRESUMED_DEAD_SECONDS
        live, leaving = ({worker for worker, beat in each if beat >= since} for each in heartbeats)
        is_claimed = bool(has_reply) or taker in live or taker in leaving
        return CallState(seconds + microseconds / 1e6, live, queued_at is not None, taker, is_claimed)

    def _send(self, workers: set[bytes], now: float, *, is_abandoned: bool) -> None:
        if self._sends == 2:  # the call may be what kills them
            raise Unavailable(f"The {self.call.service} service stopped twice while answering. See `gyrus logs`.")
        if is_abandoned:
            queues.redis().delete(queues.claim_key(self.reply_key))
        self.is_waiting = True
        ahead = backlog.join(self.queue, self.reply_key, now)
        if not self._sends and not backlog.has_room(ahead, self.envelope.caller.tenant_id, len(workers)):
            raise self._too_busy()
        self._sent_to, self._sends, self._sent_at = workers, self._sends + 1, now
        message = self.envelope.model_dump_json()
        queues.celery_app().send_task(self.call.name, [message], queue=self.queue, expires=self.timeout)

    def _too_busy(self) -> Busy:
        self._shed.inc()
        return Busy(f"The {self.call.service} service is too busy. Try again shortly, or run more of its workers.")


def call(what: Call[Request, Reply], caller: Caller, request: Request, *, timeout: float | None = None) -> Reply:
    """Ask another service and wait. Raises at once if it has no worker or no room, and after `timeout` seconds."""
    pending = PendingCall(what, caller, request, timeout=timeout)
    try:
        with redis_explained():
            while True:
                pending.ensure_sent()
                if popped := queues.redis().blpop([pending.reply_key], timeout=pending.seconds_to_wait()):
                    try:
                        return pending.reply(popped[1])
                    except InProgress as progress:
                        queues.redis().xread(**pending.start_over(progress))
    finally:
        pending.withdraw()


@contextmanager
def redis_explained() -> Iterator[None]:
    try:
        yield
    except (RedisError, OperationalError) as error:
        if isinstance(error, RedisTimeout) or isinstance(error.__cause__, RedisTimeout):  # Celery wraps it
            queues.breaker.open()
        raise Unavailable("Redis is not answering. Try again shortly; `gyrus doctor` checks it.") from error


def _redis_has_just_started() -> bool:
    with suppress(ResponseError):  # a hosted one may withhold INFO
        return bool(queues.redis().info("server")["uptime_in_seconds"] <= 2 * queues.HEARTBEAT_SECONDS)
    return False


def _pool_of(caller: Caller, request: InRepo) -> str:
    with transaction(caller) as db:
        return find_repo(db, request.routed_by).pool
