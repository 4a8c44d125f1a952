"""Finds symbols with regular expressions, for formats that are made of lines or have no dependable grammar."""

import re
from functools import cache
from typing import NamedTuple

from gyrus_ingest.outline.symbols import MAX_NAME_CHARS, MAX_NESTING, Symbol, clean_name

_GROUP = re.compile(r"\(\?P([<=])(\w+)")
_BRACKET = re.compile(r"[][()]|\bdnl\b.*")


class LinePattern(NamedTuple):
    """Matches from the start of a line. The group `name` names the symbol, which ends where the match does."""

    kind: str | None  # None hides what it matches, such as a code block, from the other patterns
    regex: str
    # A heading lasts until the next of its level or above. Level 0 ranks its `style` groups by first appearance.
    level: int | None = None
    quotes: str = ""  # characters to drop from the name
    name_chars: int = MAX_NAME_CHARS
    to_closing_parenthesis: bool = False  # the match ends inside parentheses, where square brackets quote


def find_symbols(text: str, patterns: tuple[LinePattern, ...]) -> list[Symbol]:
    regex = _combine(patterns)
    text = f"\n{text}"
    found: list[tuple[int | None, Symbol]] = []
    styles: dict[str, int] = {}
    line = counted = position = 0
    while match := regex.search(text, position):
        index = int(str(match.lastgroup).removeprefix("pattern"))
        pattern = patterns[index]
        position = _closing_parenthesis(text, match.end()) if pattern.to_closing_parenthesis else match.end()
        if pattern.kind is None or not (name := _name(match[f"name{index}"], pattern)):
            continue
        line += text.count("\n", counted, match.start())
        counted = match.start()
        named_at = line + text.count("\n", counted + 1, match.start(f"name{index}"))
        level = pattern.level
        if level == 0:
            style = f"{index}{match[f'style{index}']}"
            level = styles.setdefault(style, min(len(styles) + 1, MAX_NESTING))
        found.append((level, Symbol(name, pattern.kind, line, named_at, line + text.count("\n", counted, position))))
    return _nest(found, text.count("\n") - 1)


@cache
def _combine(patterns: tuple[LinePattern, ...]) -> re.Pattern[str]:
    """One expression for all patterns. A leading newline lets the engine skip ahead, which `^` does not."""
    numbered = (_GROUP.sub(rf"(?P\1\g<2>{index}", pattern.regex) for index, pattern in enumerate(patterns))
    groups = (f"(?P<pattern{index}>{regex})" for index, regex in enumerate(numbered))
    return re.compile(rf"\n(?:{'|'.join(groups)})", re.MULTILINE)


def _name(text: str, pattern: LinePattern) -> str:
    return clean_name(text, pattern.name_chars).rstrip().translate(dict.fromkeys(map(ord, pattern.quotes)))


def _closing_parenthesis(text: str, position: int) -> int:
    parentheses, quotes = 1, 0
    for match in _BRACKET.finditer(text, position):
        if match[0] in "[]":
            quotes = max(0, quotes + (1 if match[0] == "[" else -1))
        elif match[0] in "()" and not quotes:
            parentheses += 1 if match[0] == "(" else -1
            if not parentheses:
                return match.end()
    return len(text)


def _nest(found: list[tuple[int | None, Symbol]], line_count: int) -> list[Symbol]:
    """Stretches each heading to the next of its level or above, and makes what lies under it its members."""
    top: list[Symbol] = []
    headings: list[tuple[int, list[Symbol], list[Symbol]]] = []  # level, the list that ends with it, its members

    def close(level: int, line: int) -> None:
        while headings and headings[-1][0] >= level:
            _, siblings, members = headings.pop()
            siblings[-1] = siblings[-1]._replace(end=line, members=members)

    for level, symbol in found:
        if level is not None:
            close(level, symbol.start)
        siblings = headings[-1][2] if headings else top
        siblings.append(symbol)
        if level is not None:
            headings.append((level, siblings, []))
    close(0, line_count)
    return top
