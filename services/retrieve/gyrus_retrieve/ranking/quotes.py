"""Tells whether a question quotes a message that some code prints, with its arguments filled in or not."""

import re
from typing import NamedTuple

from gyrus_shared.source.words import UNSPACED

MIN_WORDS = 2  # in a row: one word is a topic, not a quotation
MIN_SHARE = 0.4  # of a line of the question; the rest may be arguments, a prefix or a time stamp
SURE_WORDS = 6  # so many, from one whole message, are no accident even within a long question

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# Each branch opens with its quote, which lets the search skip all else quickly.
_STRING = re.compile(r""""((?>[^"\\\n]++|\\.)*+)"|'(?<![^\Wfrb]')((?>[^'\\\n]++|\\.)*+)'|`([^`]*+)`""")
_CONTINUED = re.compile(r"""(["'])[ \t+\\]*\r?\n[\s+]*f?["']""")  # a literal that goes on in the next line
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+#\d.*$']*[hlzjt]*[a-zA-Z]|[$#]?\{[^{}]*\}|\$\w+")
_ESCAPE = re.compile(r"\\[nrt]")


class Quotable(NamedTuple):
    """A question, as the words of each of its lines."""

    lines: list[tuple[str, int]]  # the words between spaces, and how many a reader would count
    words: frozenset[str]
    fewest: float  # words that any quotation of it has

    @classmethod
    def of(cls, question: str) -> "Quotable":
        lines = [line for line in question.splitlines() if _WORD.search(line)]
        kept = lines if len(lines) <= 8 else lines[:4] + lines[-4:]  # a trace has its message at one end
        spaced = [(_spaced(line), len(re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", line))) for line in kept]
        words = frozenset(word for line, _ in spaced for word in line.split())
        fewest = min((min(MIN_SHARE * length, _count(line)) for line, length in spaced), default=0)
        return cls(spaced, words, min(SURE_WORDS, fewest))

    def quoted_words(self, code: str) -> int:
        """How many words of the best matching string literal in `code` the question repeats; 0 if too few to tell."""
        literals = " ".join(_literals(code))
        if not literals or sum(map(self.words.__contains__, _spaced(_without_codes(literals)).split())) < self.fewest:
            return 0  # as for nearly all code, and quicker to tell
        # People also paste just one line of a long message.
        readings = [_messages(text) for text in {code, _CONTINUED.sub("", code)}]
        return max((_quoted(*line, messages) for line in self.lines for messages in readings), default=0)


def _literals(code: str) -> list[str]:
    """Those that may be sentences."""
    return [literal for literal in map("".join, _STRING.findall(code)) if " " in literal or not literal.isascii()]


def _without_codes(literal: str) -> str:
    return _PLACEHOLDER.sub(" ", _ESCAPE.sub(" ", literal))


def _messages(code: str) -> list[list[str]]:
    return list(map(_fragments, _literals(code)))


def _quoted(line: str, length: int, messages: list[list[str]]) -> int:
    found = {fragment for message in messages for fragment in message if fragment in line}
    whole = [message for message in messages if message and found.issuperset(message)]
    if length > MIN_WORDS and any(line in fragment for message in messages for fragment in message):
        return length - (not whole)  # the question is a part of the message
    if not any(_count(fragment) >= MIN_WORDS for fragment in found):
        return 0
    # Concatenation makes one message of several literals, so they count together.
    words = sum(map(_count, {fragment for message in whole for fragment in message}))
    is_sure = any(sum(map(_count, message)) >= SURE_WORDS for message in whole)
    return words if words >= MIN_WORDS and (is_sure or words >= MIN_SHARE * length) else 0


def _fragments(literal: str) -> list[str]:
    parts = map(_spaced, _PLACEHOLDER.split(_ESCAPE.sub(" ", literal)))
    return [part for part in parts if not part.isspace()]


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _count(spaced: str) -> int:
    return spaced.count(" ") - 1
