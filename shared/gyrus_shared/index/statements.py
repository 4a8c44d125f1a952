"""Cuts a long stretch of text between statements or paragraphs, in any language, by its layout alone."""

import re
from collections.abc import Iterator

SHORTEST, USUAL, LONGEST = 250, 750, 2400  # characters of a part; only one very long statement nears the last

# What a cut costs, in columns of indentation: the shallower the better.
_MID_STATEMENT = 60
_AFTER_OPENING = 14  # it parts a comment, decorator or block opening from what that introduces
_NO_BLANK_LINE = 7
_CHARS_PER_COLUMN = 40  # of distance from the usual size

_CONTINUES = re.compile(r"[)\]}.?:|&+]|(?:else|elif|catch|except|finally|end|fi|done|esac)\b|\{$")
_UNFINISHED = (",", "\\", "=", "&&", "||", "+", "|", "?")
_COMMENTS = ("//", "#", "/*", "*", "@", "--")


def cut_between_statements(text: str) -> Iterator[str]:
    if len(text) <= USUAL + SHORTEST:
        yield text
        return
    cuts = list(_possible_cuts(text))
    start = first = 0
    while len(text) - start > USUAL + SHORTEST:
        best: tuple[float, int] | None = None
        for index in range(first, len(cuts)):
            offset, cost = cuts[index]
            if best and offset - start > min(LONGEST, USUAL + best[0] * _CHARS_PER_COLUMN):
                break  # by its distance alone, any later cut costs more
            if offset - start >= SHORTEST and (offset == len(text) or len(text) - offset >= SHORTEST // 2):
                candidate = cost + abs(offset - start - USUAL) / _CHARS_PER_COLUMN, index
                best = min(best, candidate) if best else candidate
        assert best is not None  # the end of the text is always a candidate
        yield text[start : cuts[best[1]][0]]
        start, first = cuts[best[1]][0], best[1] + 1
    if start < len(text):
        yield text[start:]


def _possible_cuts(text: str) -> Iterator[tuple[int, int]]:
    """The offset of each line that is not blank, and of the end, with the cost of cutting there."""
    offset = brackets = 0
    previous, after_blank, in_comment, in_string = "", False, False, False
    for line in text.split("\n")[:-1]:
        if words := line.strip():
            margin = line[: len(line) - len(line.lstrip())]
            cost = len(margin) + 3 * margin.count("\t") + (0 if after_blank else _NO_BLANK_LINE)
            if in_comment or in_string:
                cost += _AFTER_OPENING if after_blank or previous == "*" else _MID_STATEMENT
            elif brackets > 0 or previous.endswith(_UNFINISHED) or _CONTINUES.match(words):
                cost += _MID_STATEMENT
            elif previous.endswith(("{", ":", "*/")) or (previous.startswith(_COMMENTS) and not after_blank):
                cost += _AFTER_OPENING
            yield offset, cost
            in_string ^= words.count('"""') % 2 == 1
            in_comment = (in_comment or words.startswith("/*")) and "*/" not in words
            # A block inside a call, such as a callback, holds statements again.
            if words.endswith(("{", ";")) or (after_blank and not margin):
                brackets = 0
            elif not (in_comment or in_string or words.startswith(_COMMENTS)):
                opened = words.count("(") + words.count("[") - words.count(")") - words.count("]")
                brackets = max(0, brackets + opened)
            previous = words
        after_blank = not words
        offset += len(line) + 1
    yield offset, 0
