"""Why an answer is not complete, in words for the person who asked."""

import structlog

from gyrus_shared.messages.writer import Outcome
from gyrus_shared.providers.errors import ModelUnavailable

log = structlog.get_logger()

EMPTY = "The model's reply was empty."
ENDINGS = {
    Outcome.CUT_OFF: "The model reached its limit of tokens (GYRUS_WRITER_MAX_TOKENS, GYRUS_WRITER_CONTEXT).",
    Outcome.REFUSED: "The model, or its provider's filter, refused to answer.",
}


def log_failure(error: ModelUnavailable) -> None:
    log.warning("provider failed", kind=error.kind, cause=error.loggable)
