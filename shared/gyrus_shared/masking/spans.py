"""Stretches of text to hide."""

from collections.abc import Iterable

MARKER = "[masked]"

Span = tuple[int, int]


def hide(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], "\n".join(line and MARKER for line in text[start:end].split("\n"))]
        done = max(done, end)
    return "".join([*parts, text[done:]]) if parts else text
