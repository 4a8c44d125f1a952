"""After a host has refused a request as one too many, no worker sends it another until the wait is over."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

from prometheus_client import Counter
from redis import RedisError

from gyrus_shared.errors import Busy
from gyrus_shared.forges.addresses import Address
from gyrus_shared.forges.credentials import Credential
from gyrus_shared.queueing import queues

PAUSES = Counter("gyrus_ingest_host_pauses", "Times that a git host's rate limit paused the requests to it")

USUAL_WAIT_SECONDS = 60  # the wait if the host names none. The tenant's other credentials never wait longer
LONGEST_WAIT_SECONDS = 3600


class RateLimited(Busy):
    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(f"{host} is limiting requests, so nothing is sent to it for {seconds:.0f} s.")
        self.seconds = seconds


@dataclass(frozen=True)
class Account:
    """Whom a host counts requests against: one of a tenant's credentials there, or its requests without any."""

    tenant_id: int | None
    host: str
    holder_digest: str

    @classmethod
    def at(cls, url: str, tenant_id: int | None, credential: Credential | None) -> "Account":
        host = address.authority if (address := Address.parse(url)) else "The host"
        holder = (credential.app_id or credential.token) if credential else ""  # an app's tokens share one allowance
        return cls(tenant_id, host, hashlib.sha256(holder.encode()).hexdigest()[:16])

    @property
    def key(self) -> str:
        return f"{self.tenant_id}:{self.host}:{self.holder_digest}"

    def require_unpaused(self, *, for_api: bool = False) -> None:
        if self.tenant_id is None:
            return
        keys = [self._host_pause, self._own_pause, *([self._api_pause] if for_api else [])]
        with suppress(RedisError):  # without Redis, the host has to say so again
            if (milliseconds := max(queues.redis().pttl(key) for key in keys)) > 0:
                raise RateLimited(self.host, milliseconds / 1000)

    def pause(self, asked: float | None, *, api_only: bool = False) -> RateLimited:
        """Pauses the account, and returns the error to raise.

        The whole host pauses briefly too, since several tokens may be one user's.
        """
        seconds = min(max(USUAL_WAIT_SECONDS if asked is None else asked, 1), LONGEST_WAIT_SECONDS)
        PAUSES.inc()
        if api_only:
            self._extend(self._api_pause, seconds)
        else:
            self._extend(self._own_pause, seconds)
            self._extend(self._host_pause, min(seconds, USUAL_WAIT_SECONDS))
        return RateLimited(self.host, seconds)

    def _extend(self, key: str, seconds: float) -> None:
        milliseconds = round(1000 * seconds)
        with suppress(RedisError):
            if self.tenant_id is not None and queues.redis().pttl(key) < milliseconds:
                queues.redis().set(key, 1, px=milliseconds)

    @property
    def _host_pause(self) -> str:
        return f"gyrus:paused:{self.tenant_id}:{self.host}"

    @property
    def _own_pause(self) -> str:
        return f"gyrus:paused:{self.key}"

    @property
    def _api_pause(self) -> str:
        return f"gyrus:paused:{self.key}:api"
