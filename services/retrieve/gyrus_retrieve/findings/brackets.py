"""Reads what stands in the brackets after a name. The stored facts count arguments, but know no keyword or default."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gyrus_retrieve.graph import Source
from gyrus_shared.source.comments import without_text

MAX_LINES = 200  # of one list

_MARKS = re.compile(r"=>|->|[()\[\]{}<>,]")
_GENERICS = r"(?:(?:::)?<(?>[^<>()]|=>|<(?>[^<>]|<[^<>]*+>)*+>|\([^()]*+\))*+>|\[(?>[^\[\]]|\[[^\[\]]*+\])*+\])?"
# Between a name and its list: `name?<T>(`, or `name = async function <T>(`.
_BEFORE_LIST = rf"\??\s*+(?P<assigned>[:=]\s*+(?:async\b\s*+)?(?:function\b\*?\s*+)?)?{_GENERICS}\s*+\("


class BracketedList(NamedTuple):
    items: list[str]  # each without what is nested in it
    after: str  # the code that follows the list
    is_assigned: bool


def lists_after(source: Source, line: int, name: str, *, has_angles: bool = False) -> Iterator[BracketedList]:
    """For each place on that line where a list follows the name. With `has_angles`, `<` and `>` nest too."""
    document = source.document
    text = source.text[source.offset_of(line) : source.offset_of(min(line + MAX_LINES, document.starts[-1]))]
    code = without_text(text, document.language or "")
    for named in re.finditer(rf"(?<![\w$]){re.escape(name)}(?![\w$])", code.partition("\n")[0] if name else ""):
        opening = re.compile(_BEFORE_LIST).match(code, named.end())
        if opening and (split := _split(code, opening.end(), has_angles=has_angles)):
            yield BracketedList(*split, is_assigned=bool(opening["assigned"]))


def line_text(source: Source, line: int) -> str:
    return source.text[source.offset_of(line) : source.offset_of(line + 1)].rstrip("\n")


def _split(code: str, start: int, *, has_angles: bool) -> tuple[list[str], str] | None:
    """None if the brackets do not close."""
    openers, closers = ("([{<", ")]}>") if has_angles else ("([{", ")]}")
    items, depth = [""], 0
    for mark in _MARKS.finditer(code, start):
        if not depth:
            items[-1] += code[start : mark.start()]
        start, sign = mark.end(), mark[0]
        if sign in closers and not depth:
            return ([item.strip() for item in items if item.strip()], code[start:]) if sign == ")" else None
        depth -= sign in closers
        if not depth and sign == ",":
            items.append("")
        elif not depth:
            items[-1] += sign
        depth += sign in openers
    return None
