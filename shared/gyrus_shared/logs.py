"""Logs as lines of JSON on standard error, with no user's text in them."""

import logging
import sys
from contextlib import suppress

import structlog
from structlog.typing import EventDict

from gyrus_shared.tracebacks import redacted_traceback


def current_request_id() -> str | None:
    return structlog.contextvars.get_contextvars().get("request_id") or None


class _LossyLogger(structlog.WriteLogger):
    """Drops a line that cannot be written, as the standard library does: a full disk must not stop a reply."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    log = debug = info = warn = warning = fatal = failure = err = error = critical = exception = msg


def log_as_json(service: str) -> None:
    stamps: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        lambda _logger, _method, entry: {"service": service, **entry},
        structlog.processors.ExceptionRenderer(lambda info: redacted_traceback(info[1])),
    ]
    render = structlog.processors.JSONRenderer()
    structlog.configure(processors=[*stamps, render], logger_factory=lambda *_: _LossyLogger(sys.stderr))

    libraries = logging.StreamHandler(sys.stderr)
    formatter = structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=[_without_messages, *stamps])
    libraries.setFormatter(formatter)
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def _without_messages(_logger: object, _method: str, entry: EventDict) -> EventDict:
    """Celery quotes a task's exception, and prints the whole of a message that it does not know below one line."""
    record = entry["_record"]
    if record.name == "celery.app.trace":
        return {**entry, "event": "task failed"}
    return {**entry, "event": entry["event"].partition("\n")[0]} if record.name.startswith("celery.") else entry
