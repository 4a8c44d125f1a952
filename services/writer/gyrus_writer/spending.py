"""What a completion cost goes on its caller's account."""

import structlog

from gyrus_shared.errors import Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.providers.usage import record_usage
from gyrus_writer.completion import Completion

log = structlog.get_logger()


def record_spend(caller: Caller, completion: Completion) -> list[str]:
    """Gives a warning rather than an error: an answer that was paid for is worth giving even when Postgres is away."""
    try:
        record_usage(caller, "writer", completion.provider.model, completion.spend)
    except Unavailable:
        log.error("usage not recorded", tenant=caller.tenant_id, key=caller.key_id, **dict(completion.spend))
        return ["This answer's cost could not be recorded: Postgres is not answering."]
    return []
