"""How often repositories at URLs may be polled: for each host and credential, and on the whole server.

A poll that is due reserves the next free time in its queue, so under a tight budget all repositories take turns.
"""

from datetime import timedelta

from gyrus_ingest.git.rate_limits import Account
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.calling import redis_explained
from gyrus_shared.settings import settings

# Parts of GYRUS_POLL_BUDGET.
FOR_QUESTIONS = 0.25  # kept for repositories that someone is asking about
WHOLE_SERVER = 3  # for routine polls of all hosts together. Each starts git, so this bounds what idling costs
BURST = 20  # polls that a quiet queue lets through at once. Git makes two requests, and GitLab allows 100 a minute

SERVER_KEY = "gyrus:polls"

# Each key holds the time up to which its queue is booked. The poll waits for each queue in turn.
_RESERVE = """
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local start = now
for number, key in ipairs(KEYS) do
    local spacing = tonumber(ARGV[number + 1])
    local booked = math.max(tonumber(redis.call('GET', key)) or 0, start) + spacing
    redis.call('SET', key, tostring(booked), 'EX', math.ceil(booked - now))
    start = math.max(start, booked - ARGV[1] * spacing)
end
return math.floor((start - now) * 1000)
"""


def reserve_poll(account: Account, *, for_question: bool) -> timedelta:
    """How long to wait before polling it."""
    if for_question:
        shares = {f"gyrus:checks:{account.key}": FOR_QUESTIONS}
    else:
        shares = {SERVER_KEY: WHOLE_SERVER, f"gyrus:polls:{account.key}": 1 - FOR_QUESTIONS}
    return reserve({key: 3600 / (share * settings().poll_budget) for key, share in shares.items()}, BURST)


def reserve(spacings: dict[str, float], burst: int) -> timedelta:
    """How long to wait for a turn in each of these queues, whose turns are so many seconds apart."""
    with redis_explained():
        milliseconds = queues.redis().eval(_RESERVE, len(spacings), *spacings, burst, *spacings.values())
    return timedelta(milliseconds=milliseconds)
