"""Settings in base64 that hold a secret, such as a whole URL with its password."""

import base64
import re
from collections.abc import Callable, Iterator

from gyrus_shared.masking.spans import Span, long_runs

_BASE64 = re.compile(r"[A-Za-z0-9+/]{20,8000}+={0,2}")


def encoded_spans(text: str, holds_secret: Callable[[str], bool]) -> Iterator[Span]:
    for start, end in long_runs(text):
        start = text.rfind("=", start, end - 2) + 1 or start  # after NAME=
        if _BASE64.fullmatch(text, start, end) and (plain := decoded(text[start:end])) and holds_secret(plain):
            yield start, end


def decoded(encoded: str) -> str | None:
    """None unless it is the base64 of text."""
    try:
        return base64.b64decode(encoded, validate=True).decode("ascii")
    except ValueError:
        return None
