"""`gyrus login` waits for a member to type its code into any browser (RFC 8628). Until then only Redis knows of it."""

import re
import secrets

from gyrus_gateway.oauth import tokens
from gyrus_gateway.oauth.strangers import count_request
from gyrus_shared.errors import Busy, NotFound
from gyrus_shared.messages.calls import Caller
from gyrus_shared.oauth import COMMAND_CLIENT_ID
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.calling import redis_explained
from gyrus_shared.tenancy.keys import key_digest

LIFE_SECONDS = 600
POLL_SECONDS = 2
MOST_A_MINUTE = 1000  # by everyone together, which bounds what strangers can put in Redis

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # they spell no word, and none looks like a digit
_STARTED = "gyrus:login:started"
_TERMS = tokens.GrantTerms(COMMAND_CLIENT_ID, "The gyrus command", "api", "admin")


def start() -> tuple[str, str]:
    """The command's secret, and the code that its user types."""
    secret, code = secrets.token_urlsafe(32), "".join(secrets.choice(_LETTERS) for _ in range(8))
    digest, redis = key_digest(secret).hex(), queues.redis()
    count_request(_STARTED, MOST_A_MINUTE, "Too many sign-ins are being started.")
    with redis_explained():
        if not redis.set(_by_code(code), digest, nx=True, ex=LIFE_SECONDS):
            raise Busy("Another sign-in has this code. Try again.", retry_after=1)
        redis.set(_by_digest(digest), 1, ex=LIFE_SECONDS)
    return secret, f"{code[:4]}-{code[4:]}"


def is_waiting(secret: str) -> bool:
    with redis_explained():
        return bool(queues.redis().exists(_by_digest(key_digest(secret).hex())))


def approve(caller: Caller, code: str) -> None:
    with redis_explained():
        found = queues.redis().getdel(_by_code(re.sub(r"[^A-Z]", "", code.upper())))
        if not isinstance(found, bytes):
            raise NotFound("No command is waiting with this code. Check it, or run `gyrus login` again.")
        tokens.authorize(caller, _TERMS, "device", bytes.fromhex(found.decode()))
        queues.redis().delete(_by_digest(found.decode()))


def _by_code(code: str) -> str:
    return f"gyrus:login:code-{code}"


def _by_digest(digest: str) -> str:
    return f"gyrus:login:waiting-{digest}"
