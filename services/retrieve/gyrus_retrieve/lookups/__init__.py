"""Look-ups: grep, symbol, body, history, commit and timeline."""

from typing import Any

from gyrus_retrieve.lookups import body, commit, grep, history, symbol, timeline
from gyrus_shared.messages import lookups
from gyrus_shared.worker import Handler

HANDLERS: list[Handler[Any, Any]] = [
    Handler(lookups.GREP, grep.grep),
    Handler(lookups.SYMBOL, symbol.symbol),
    Handler(lookups.BODY, body.body),
    Handler(lookups.HISTORY, history.history),
    Handler(lookups.COMMIT, commit.commit),
    Handler(lookups.TIMELINE, timeline.timeline),
]
