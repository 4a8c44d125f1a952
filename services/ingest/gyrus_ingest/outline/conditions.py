"""Follows `#if` and its relatives in other languages, so that each line knows when it applies."""

import re
from bisect import bisect_right
from itertools import takewhile
from typing import NamedTuple

from gyrus_ingest.outline.symbols import Unsplittable, safe_to_cut

MAX_OPEN_CONDITIONS = 100
MAX_CONDITION_CHARS = 500
_SIMPLE_TEST = re.compile(r"!?(?:defined ?\(\w+\)|\w+)")
_ALTERNATIVE = re.compile(r"\|\||\bOR\b|\?")
_TEMPLATES = {"def": "defined({})", "ndef": "!defined({})", "eq": "eq{}", "neq": "!eq{}"}


class Branch(NamedTuple):
    rejected: str  # the negated tests of the branches before it
    test: str  # empty for `#else` and for an include guard


Chain = tuple[Branch, ...]


class Conditions:
    """The chain of open branches at each line of a text, given the chain at its start."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self._lines = [0]
        self._chains = [chain]

    def follow(self, line: int, directive: str, test: str) -> None:
        """Applies `if`, `ifdef`, `elif`, `else`, `endif` or the like to the lines after `line`."""
        test = safe_to_cut(" ".join(test.split()), MAX_CONDITION_CHARS)[:MAX_CONDITION_CHARS]
        if test:
            test = _TEMPLATES.get(directive.partition("if")[2], "{}").format(test)
        if directive.startswith("if"):
            if len(self.chain) == MAX_OPEN_CONDITIONS:
                raise Unsplittable("too-deep")
            self.chain += (Branch("", test),)
        elif directive == "endif":
            self.chain = self.chain[:-1]
        elif self.chain:
            last = self.chain[-1]
            rejected = _join([last.rejected, _negate(last.test)])
            self.chain = (*self.chain[:-1], Branch(rejected, "" if directive == "else" else test))
        self._lines.append(line + 1)
        self._chains.append(self.chain)

    def over(self, start: int, end: int) -> str:
        """The condition that holds from the start of line `start` to the start of line `end`."""
        chains = self._chains[bisect_right(self._lines, start) - 1 : bisect_right(self._lines, end)]
        # A prefix of the least and the greatest chain is a prefix of all of them.
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(min(chains), max(chains), strict=False))
        tests = [test for branch, _ in shared for test in branch if test]
        return _join(tests) if tests else ""


def take_directives(text: str, directive: re.Pattern[str], conditions: Conditions) -> str:
    """Follows the conditional directives in `text` and blanks them, so that all branches read as one text."""
    line = position = 0

    def take(match: re.Match[str]) -> str:
        nonlocal line, position
        if not match["directive"]:
            return match[0]
        line += text.count("\n", position, match.end())
        position = match.end()
        conditions.follow(line, "".join(match["directive"].lower().split()), match["test"] or "")
        return "\n" * match[0].count("\n")

    return directive.sub(take, text)


def _negate(test: str) -> str:
    if _SIMPLE_TEST.fullmatch(test):
        return test[1:] if test.startswith("!") else f"!{test}"
    return test and f"!({test})"


def _join(tests: list[str]) -> str:
    tests = [test for test in tests if test]
    if len(tests) > 1:
        tests = [f"({test})" if _has_loose_alternative(test) else test for test in tests]
    return safe_to_cut(" && ".join(tests), MAX_CONDITION_CHARS)[:MAX_CONDITION_CHARS]


def _has_loose_alternative(test: str) -> bool:
    """Whether `test` has an "or" outside parentheses, which `&&` would bind more tightly."""
    starts = (match.start() for match in _ALTERNATIVE.finditer(test))
    return any(test.count("(", 0, start) == test.count(")", 0, start) for start in starts)
