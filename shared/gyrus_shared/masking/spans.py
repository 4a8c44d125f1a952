"""Stretches of text to hide."""

import string
from collections.abc import Iterable, Iterator

MARKER = "[masked]"

Span = tuple[int, int]

_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_.+/=-").encode()
_AS_CLASSES = bytes(ord("x") if byte in _TOKEN_CHARACTERS else ord(" ") for byte in range(256))
_SHORTEST_RUN = b"x" * 20


def long_runs(text: str) -> Iterator[Span]:
    """Where a token or base64 could be. Searching bytes is much faster than an expression, and few runs are long."""
    classes, end = text.encode("ascii", "replace").translate(_AS_CLASSES) + b" ", 0
    while (start := classes.find(_SHORTEST_RUN, end)) >= 0:
        yield start, (end := classes.find(b" ", start))


def hide(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], "\n".join(line and MARKER for line in text[start:end].split("\n"))]
        done = max(done, end)
    return "".join([*parts, text[done:]]) if parts else text
