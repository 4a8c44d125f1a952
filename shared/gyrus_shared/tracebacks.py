"""Tracebacks that are fit for a log. An exception's message often quotes the value at fault, which may be source."""

import traceback

import psycopg
from pydantic import ValidationError
from redis import RedisError

# Their messages name our own objects, files and servers.
_DISCREET = (OSError, RedisError, ImportError, NameError, AttributeError, TypeError, IndexError, ArithmeticError)
_QUOTING_SQLSTATES = ("22", "GY")  # bad data, and our own refusals


def redacted_traceback(error: BaseException | None) -> str:
    """Every frame of the exception and its causes, with only those messages that cannot hold a user's text."""
    parts: list[str] = []
    pending, seen = [error], set[int]()
    while pending:
        if (each := pending.pop()) is None or id(each) in seen:
            continue
        seen.add(id(each))
        parts.append("".join(traceback.format_tb(each.__traceback__)) + _summary(each))
        pending.append(each.__cause__ or (None if each.__suppress_context__ else each.__context__))
        pending += each.exceptions if isinstance(each, BaseExceptionGroup) else ()
    return "Traceback (most recent call last):\n" + "\nwhich led to:\n".join(reversed(parts))


def _summary(error: BaseException) -> str:
    detail = None
    if isinstance(error, _DISCREET):
        detail = str(error)
    elif isinstance(error, ValidationError):
        detail = f"{error.title} ({', '.join(sorted({problem['type'] for problem in error.errors()}))})"
    elif isinstance(error, psycopg.Error) and not (error.sqlstate or "").startswith(_QUOTING_SQLSTATES):
        detail = error.diag.message_primary  # the row itself is in another field
    return f"{type(error).__name__}: {detail}" if detail else type(error).__name__
