"""Look-ups: grep, symbol, body, history, commit and timeline."""

from typing import Any

from gyrus_shared.worker import Handler

HANDLERS: list[Handler[Any, Any]] = []
