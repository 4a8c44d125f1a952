"""What a call to the writer has cost so far, kept in Redis in case its reply is lost.

A report reserves the most that a call could cost. If the writer or the review worker dies, the receipt says how much
of that was really spent.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from redis import RedisError

from gyrus_shared.messages.usage import Spend
from gyrus_shared.queueing import queues

KEPT_SECONDS = 3600
UPDATE_SECONDS = 0.5
ABANDONED_SECONDS = 4  # without an update, after which its writer is taken to be dead


class Balance(NamedTuple):
    reserved: float
    spend: Spend
    is_running: bool
    is_recorded: bool  # whether the writer has put it on the month's account


@dataclass(frozen=True)
class Receipt:
    tenant_id: int
    nonce: str

    @property
    def _key(self) -> str:
        return f"gyrus:receipt:{self.tenant_id}:{self.nonce}"

    def open(self, reserved: float) -> None:
        """The caller opens it, so that a call that never started can be told from a receipt that Redis has lost."""
        self._write(reserved=reserved)

    def start(self) -> bool:
        """True only the first time, so that a call that is sent twice is paid for once."""
        with queues.redis().pipeline() as pipeline:
            pipeline.hsetnx(self._key, "updated_at", time.time())
            pipeline.expire(self._key, KEPT_SECONDS)
            return bool(pipeline.execute()[0])

    def update(self, spend: Spend, *, is_recorded: bool = False) -> None:
        self._write(spend=spend.model_dump_json(), updated_at=time.time(), is_recorded=int(is_recorded))

    def read(self) -> Balance | None:
        """None if it is lost. A call that has not started by now never will."""
        with suppress(RedisError):
            never_started = self.start()
            fields = queues.redis().hgetall(self._key)
            if b"reserved" in fields:
                is_recorded = fields.get(b"is_recorded") == b"1"
                is_fresh = time.time() - float(fields[b"updated_at"]) < ABANDONED_SECONDS
                spend = Spend.model_validate_json(fields.get(b"spend", b"{}"))
                is_running = is_fresh and not (never_started or is_recorded)
                return Balance(float(fields[b"reserved"]), spend, is_running, is_recorded)
        return None

    def _write(self, **fields: str | float) -> None:
        with suppress(RedisError), queues.redis().pipeline() as pipeline:
            for name, value in fields.items():
                pipeline.hset(self._key, name, str(value))
            pipeline.expire(self._key, KEPT_SECONDS)
            pipeline.execute()
