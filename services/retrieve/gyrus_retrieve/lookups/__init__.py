"""Look-ups: exact answers about text, symbols and commits."""

from typing import Any

from gyrus_retrieve.lookups import (
    activity,
    blame,
    body,
    changes,
    commit,
    definition,
    grep,
    history,
    impact,
    overview,
    read,
    refs,
    symbol,
    timeline,
    tree,
)
from gyrus_shared.messages import lookups
from gyrus_shared.messages.blame import BLAME
from gyrus_shared.messages.browsing import DEFINITION, TREE
from gyrus_shared.messages.impact import IMPACT
from gyrus_shared.messages.overview import MAP
from gyrus_shared.messages.retrieve import READ
from gyrus_shared.queueing.worker import Handler

HANDLERS: list[Handler[Any, Any]] = [
    Handler(lookups.GREP, grep.grep),
    Handler(lookups.SYMBOL, symbol.symbol),
    Handler(lookups.BODY, body.body),
    Handler(READ, read.read),
    Handler(lookups.HISTORY, history.history),
    Handler(BLAME, blame.blame),
    Handler(IMPACT, impact.impact),
    Handler(MAP, overview.map_of),
    Handler(TREE, tree.tree),
    Handler(DEFINITION, definition.definition),
    Handler(lookups.COMMIT, commit.commit),
    Handler(lookups.TIMELINE, timeline.timeline),
    Handler(lookups.ACTIVITY, activity.activity),
    Handler(lookups.CHANGES, changes.changes),
    Handler(lookups.REFS, refs.refs),
]
