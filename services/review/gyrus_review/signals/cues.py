"""The plain strings without which a pattern cannot match. Looking for those first is many times faster than `re`."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]
from typing import Any

Cues = frozenset[str]

_ANY_TEXT: Cues = frozenset({""})


@functools.cache
def cues_of(pattern: re.Pattern[str]) -> Cues:
    """In lower case. Every match holds at least one of them."""
    return _rarest(_parser.parse(pattern.pattern, pattern.flags))


def _rarest(steps: Iterable[tuple[Any, Any]]) -> Cues:
    return max(_required(steps), key=lambda cues: (min(map(len, cues)), -len(cues)), default=_ANY_TEXT)


def _required(steps: Iterable[tuple[Any, Any]]) -> Iterator[Cues]:
    """A step of any other kind requires nothing, so one that is unknown here costs only time."""
    for kind, run in groupby(steps, key=lambda step: str(step[0])):
        values = [value for _, value in run]
        if kind == "LITERAL":
            yield frozenset({"".join(map(chr, values)).lower()})
        elif kind == "BRANCH":
            yield from (frozenset().union(*map(_rarest, branches)) for _, branches in values)
        elif kind == "IN":
            plain = (members for members in values if all(str(each) == "LITERAL" for each, _ in members))
            yield from (frozenset(chr(code).lower() for _, code in members) for members in plain)
        elif kind == "SUBPATTERN":
            yield from (_rarest(inner) for *_, inner in values)
        elif kind.endswith("_REPEAT"):
            yield from (_rarest(inner) for least, _, inner in values if least)
