"""Celery over Redis, and the Redis keys that callers and workers agree on.

Redis holds only what may be lost: calls in flight, their replies, and which workers are alive.
"""

import functools
import ssl
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from celery import Celery
from redis import Redis, RedisError

from gyrus_shared.circuit_breaker import CircuitBreaker
from gyrus_shared.errors import BadInput
from gyrus_shared.settings import settings

DEFAULT_POOL = "default"
HEARTBEAT_SECONDS = 1
PRESUMED_DEAD_SECONDS = 6
REDIS_TIMEOUT_SECONDS = 5
ANNOUNCEMENT_SECONDS = 60  # longer than any call takes to find that it has to wait
BEAT_LOCK_KEY = "gyrus:beat"

# A reply is a list of frames, "<status> <body>". Frames of streamed text have this status; any other ends the reply.
TEXT = 102


def queue_name(service: str, pool: str) -> str:
    return f"{service}.{pool}"


def workers_key(queue: str) -> str:
    """A sorted set of the queue's workers, scored by their last heartbeat on Redis's clock."""
    return f"gyrus:workers:{queue}"


def leaving_key(queue: str) -> str:
    """Like `workers_key`, for those who finish the calls that they have, but take none from the queue."""
    return f"gyrus:leaving:{queue}"


def waiting_key(queue: str) -> str:
    """A sorted set of the reply keys of calls that no thread has started, scored by when they were sent."""
    return f"gyrus:waiting:{queue}"


def live_range(queue: str, now: int) -> tuple[str, int, str]:
    """What to give ZRANGEBYSCORE for the workers that are alive."""
    return workers_key(queue), now - PRESUMED_DEAD_SECONDS, "+inf"


def live_workers(queue: str) -> set[object]:
    return set(redis().zrangebyscore(*live_range(queue, int(now()))))


def reply_key(tenant_id: int, call_id: str) -> str:
    return f"gyrus:reply:{tenant_id}:{call_id}"


def listener_key(reply: str) -> str:
    """Exists while someone waits for a streamed reply. It has to be renewed, so a caller that died has left too."""
    return f"{reply}:listener"


def claim_key(reply: str) -> str:
    """Names the one worker that runs the call."""
    return f"{reply}:claim"


def topic_key(tenant_id: int, topic: str) -> str:
    """A stream, whose one entry tells when the topic was last announced."""
    return f"gyrus:topic:{tenant_id}:{topic}"


def announce(tenant_id: int, topic: str) -> None:
    """Wakes the callers who were told `InProgress`. If they do not hear, they ask again a little later anyway."""
    key = topic_key(tenant_id, topic)
    with suppress(RedisError), redis().pipeline() as pipeline:
        fail_if_frozen()
        pipeline.xadd(key, {"": ""}, maxlen=1, approximate=False)
        pipeline.expire(key, ANNOUNCEMENT_SECONDS)
        pipeline.execute()


def read_frame(frame: bytes | str) -> tuple[int, str]:
    status, _, body = (frame.decode() if isinstance(frame, bytes) else frame).partition(" ")
    return int(status), body


@functools.cache
def redis() -> Redis:
    timeout = REDIS_TIMEOUT_SECONDS
    return Redis.from_url(redis_url(), socket_timeout=timeout, socket_connect_timeout=timeout, max_connections=2000)


def _redis_answers() -> bool:
    try:
        return bool(redis().ping())
    except RedisError:
        return False


breaker = CircuitBreaker(_redis_answers)


def fail_if_frozen() -> None:
    if breaker.is_open:
        raise RedisError("the server has stopped answering")


def now() -> float:
    """Redis's clock, which every host shares."""
    seconds, microseconds = redis().time()
    return seconds + microseconds / 1e6


def redis_url() -> str:
    url = settings().redis_url
    if not url or not url.startswith(("redis://", "rediss://", "unix://")):
        raise BadInput("GYRUS_REDIS_URL must be set, and start with redis://, rediss:// or unix://.")
    return url


def _broker_url() -> str:
    """Celery has a spelling of its own for Unix sockets."""
    url = urlsplit(redis_url())
    if url.scheme != "unix":
        return redis_url()
    database = parse_qs(url.query).get("db", ["0"])[0]
    return f"redis+socket://{url.netloc}{url.path}?virtual_host={database}"


@functools.cache
def celery_app() -> Celery:
    app = Celery("gyrus", broker=_broker_url(), fixups=[])
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_timeout": REDIS_TIMEOUT_SECONDS,
            "socket_connect_timeout": REDIS_TIMEOUT_SECONDS,
        },
        # A worker has to see every waiting call to give repositories their turns. Nothing relies on redelivery: jobs
        # are rows, and callers resend when a worker dies.
        worker_prefetch_multiplier=0,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    if redis_url().startswith("rediss://"):  # Celery would accept any certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return app
