"""Finds the lines that match a pattern, within a time limit."""

import heapq
import math
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

import regex

from gyrus_shared.errors import BadInput

SECONDS = 5
MAX_REPEATS = 10_000  # counted repeats are unrolled, so nested ones take memory before any clock is looked at
SNIPPET_CHARS = 300
MIN_NEEDLE_CHARS = 3

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\{[\d,]*\}|.", re.DOTALL)
_BEYOND_SIMPLE = re.compile(r"\(\?[^:=!<]|\(\*|\\[^\W_wWdDsSbB]|\{(?![\d,]*\})")
# These can fail on a line in a whole text, where they see its neighbours, and yet match the line alone.
_SEES_PAST_LINE = re.compile(r"\(\?(?:<?!|>)|\\[AZz]|[*+?}]\+")
_RECURSIVE = re.compile(r"\(\?(?:R|[+-]?\d|&|P[>&])|\\g<")


class Match(NamedTuple):
    start: int  # of the line
    end: int
    column: int


class Pattern:
    def __init__(self, written: str, *, is_regex: bool, ignore_case: bool, seconds: float = SECONDS) -> None:
        if "\n" in written:
            raise BadInput("The pattern holds a line break, but lines are matched one at a time.")
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self.ignore_case = ignore_case
        expression = written if is_regex else regex.escape(written)
        self._regex = _compile(expression, ignore_case) if is_regex or ignore_case else None
        self._rest_of_line = re.compile(f"{re.escape(written)}().*")  # the empty group spares copying the matches
        self._tries_every_line = is_regex and bool(_SEES_PAST_LINE.search(written))
        # Every matching line holds one of these. Looking for them is many times faster than running the expression.
        self.needles = _needles(written) if is_regex else [written]
        if ignore_case:
            self.needles = [needle.lower() for needle in self.needles] if written.isascii() else []

    def lines(self, text: str) -> Iterator[Match]:
        """`text` ends with a newline."""
        done = 0
        for position in self._candidates(text):
            if position >= done:
                start, end = text.rfind("\n", 0, position) + 1, text.index("\n", position)
                done = end + 1
                if not self._regex:
                    yield Match(start, end, position - start)
                elif found := self._search(text[start:end], 0):
                    yield Match(start, end, found.start())

    def count(self, text: str) -> int:
        """Of the matching lines. A plain text's are counted with no Python call for each."""
        return len(self._rest_of_line.findall(text)) if not self._regex else sum(1 for _ in self.lines(text))

    def time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise self.too_slow()
        return left

    def too_slow(self) -> BadInput:
        return BadInput(
            f"The search passed its time limit of {self._seconds:g} s. Simplify the pattern, or add `file`."
        )

    def _candidates(self, text: str) -> Iterator[int]:
        """A position in each line that may match, in order."""
        haystack = text.lower() if self.ignore_case and self.needles else text
        if self.needles and len(haystack) == len(text):
            return heapq.merge(*(_once_a_line(haystack, needle) for needle in self.needles if needle in haystack))
        if self._tries_every_line:
            return (end.start() for end in re.finditer("\n", text))
        return self._found_by_regex(text)

    def _found_by_regex(self, text: str) -> Iterator[int]:
        position = 0
        while position < len(text) and (found := self._search(text, position)) and found.start() < len(text):
            yield found.start()
            position = text.index("\n", found.start()) + 1

    def _search(self, text: str, position: int) -> "regex.Match[str] | None":
        assert self._regex
        try:
            return self._regex.search(text, position, timeout=self.time_left(), concurrent=True)
        except (TimeoutError, MemoryError):
            raise self.too_slow() from None


def snippet(text: str, match: Match) -> str:
    if match.end - match.start <= SNIPPET_CHARS:
        return text[match.start : match.end]
    start = match.start + max(0, match.column - SNIPPET_CHARS // 3)
    end = min(match.end, start + SNIPPET_CHARS)
    return f"{'…' * (start > match.start)}{text[start:end]}{'…' * (end < match.end)}"


def snippet_at(text: str, offset: int) -> str:
    start = text.rfind("\n", 0, offset) + 1
    return snippet(text, Match(start, text.index("\n", offset), offset - start)).strip()


def _once_a_line(text: str, needle: str) -> Iterator[int]:
    position = 0
    while (position := text.find(needle, position)) >= 0:
        yield position
        position = text.index("\n", position)


def _compile(expression: str, ignore_case: bool) -> "regex.Pattern[str]":
    counts = re.findall(r"(\\?[)}]?)\s*\{(\d+)", re.sub(r"(?<=\d)\}(?=\{)", "})", expression))
    of_groups = math.prod(max(1, int(count)) for closer, count in counts if closer == ")")
    if of_groups * max((int(count) for closer, count in counts if closer != ")"), default=1) > MAX_REPEATS:
        raise BadInput(f"The regular expression repeats something more than {MAX_REPEATS:,} times.")
    if _RECURSIVE.search(re.sub(r"\\[(\\]", "", expression)):
        raise BadInput("Recursive regular expressions are not supported.")
    try:
        compiled = regex.compile(expression, regex.MULTILINE | (regex.IGNORECASE * ignore_case), cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise BadInput(f"Invalid regular expression: {error}.") from None
    if compiled.flags & (regex.REVERSE | regex.VERBOSE):
        raise BadInput("The flags (?r) and (?x) are not supported.")
    return compiled


def _needles(expression: str) -> list[str]:
    """The longest plain stretch of each alternative, or nothing if one has none. Groups are passed over."""
    if _BEYOND_SIMPLE.search(expression):
        return []
    alternatives, depth = [[""]], 0
    for token in _TOKEN.findall(expression):
        stretches = alternatives[-1]
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            alternatives.append([""])
        elif token[0] in "?*{":
            stretches[-1:] = [stretches[-1][:-1], ""]
        elif depth or token[0] in "[).^$+" or (token[0] == "\\" and token[1:].isalnum()):
            stretches.append("")
        else:
            stretches[-1] += token[-1]
    needles = [max(stretches, key=len) for stretches in alternatives]
    return needles if min(map(len, needles)) >= MIN_NEEDLE_CHARS else []
