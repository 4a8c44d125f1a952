"""The plain strings without which a pattern cannot match. Looking for those first is many times faster than `re`.

They are read from `re`'s parse tree, which is private. On a Python that has another, every line is searched.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import structlog

log = structlog.get_logger()

Cues = frozenset[str]

_ANY_TEXT: Cues = frozenset({""})
# Between them they use every kind of step that is read below, where it requires something and where it does not.
_KNOWN = {
    r"a\w(?:Bc|de)\b": {"bc", "de"},
    r"(abc)+(?:defg)*": {"abc"},
    r"[ab][^cd][e-g]": {"a", "b"},
    r"(?!abc)d|(?:ef)?": {"d", ""},
}


@functools.cache
def cues_of(pattern: re.Pattern[str]) -> Cues:
    """Lower-case strings, of which every match of the pattern holds at least one."""
    return _read(pattern) if _is_tree_as_expected() else _ANY_TEXT


@functools.cache
def _is_tree_as_expected() -> bool:
    if not (is_expected := all(_read(re.compile(source)) == cues for source, cues in _KNOWN.items())):
        log.warning("signals will be slow", cause="This version of Python parses patterns in another way.")
    return is_expected


def _read(pattern: re.Pattern[str]) -> Cues:
    try:
        return _rarest(re._parser.parse(pattern.pattern, pattern.flags))  # type: ignore[attr-defined]
    except (AttributeError, LookupError, TypeError, ValueError):
        return _ANY_TEXT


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
