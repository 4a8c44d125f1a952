"""Checks an answer against the evidence that its writer was shown, and marks what fails.

This finds what was invented or miscopied. It cannot tell whether a sentence draws the right conclusion.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gyrus_shared.messages.writer import Citation, Claim
from gyrus_writer.citations import BRACKETS, PLACE, cited_by_number, cited_by_place
from gyrus_writer.quotes import PATH, Vocabulary, is_path
from gyrus_writer.sources import CitableSources

MARK = " [unverified]"

_PARTS = re.compile(
    r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^\n`]*\n(?P<block>(?s:.*?))(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3}+)(?P<code>[^\n]{1,400}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<url>\bhttps?://[^\s<>)\]]+)"
    rf"|(?P<brackets>{BRACKETS})"
    rf"|(?P<place>{PLACE})"
    rf"|(?P<path>{PATH})"
    # Words that can only be code: snake_case, camelCase, a call or a commit's hash.
    r"|(?P<word>\b(?:[A-Za-z][A-Za-z0-9]*+(?:_[A-Za-z0-9]++)+|[a-z]{2,}+[A-Z][a-z]\w*+|\w++\(\)"
    r"|(?=[a-f]*+\d)(?=\d*+[a-f])[0-9a-f]{7,40}\b))",
    re.MULTILINE | re.ASCII,
)
_LINE_NUMBER = re.compile(r"\s*(\d+\| ?)?\s*")


class CheckedAnswer(NamedTuple):
    answer: str
    citations: list[Citation]
    unverified: list[Claim]


def check(answer: str, sources: CitableSources) -> CheckedAnswer:
    """The answer with a mark after each failure. A block of code gets one mark, on the line after it."""
    vocabulary, marked, copied = Vocabulary(sources), "", 0
    claims: list[Claim] = []
    for part in _PARTS.finditer(answer):
        found, shift = list(_claims(part, sources, vocabulary)), len(marked) - copied
        claims += (claim.model_copy(update={"start": claim.start + shift, "end": claim.end + shift}) for claim in found)
        if any(claim.problem for claim in found):
            marked += answer[copied : part.end()] + (f"\n{MARK.strip()}" if part["fence"] else MARK)
            copied = part.end()
    return CheckedAnswer(
        marked + answer[copied:],
        [claim for claim in claims if isinstance(claim, Citation)],
        [claim for claim in claims if claim.problem and not isinstance(claim, Citation)],
    )


def _claims(part: re.Match[str], sources: CitableSources, vocabulary: Vocabulary) -> Iterator[Claim]:
    def quote(text: str, start: int) -> Claim:
        return Claim(text=text, start=start, end=start + len(text), problem=vocabulary.problem_with(text))

    group = "code" if part["code"] else 0
    text, start = part[group], part.start(group)
    claim = Claim(text=text, start=start, end=start + len(text))
    if part["fence"]:
        for line in re.finditer(r"[^\n]+", part["block"]):
            indent = _LINE_NUMBER.match(line[0]).end()  # type: ignore[union-attr]
            yield quote(line[0][indent:], part.start("block") + line.start() + indent)
    elif part["brackets"]:
        name = re.search(r"\w*$", part.string[max(0, start - 80) : start])[0]  # type: ignore[index]
        if not (name and (text == "[0]" or vocabulary.holds(name + text))):  # argv[1] is no citation
            yield from cited_by_number(claim, sources)
    elif re.fullmatch(PLACE, text) and not vocabulary.holds(text):
        if citation := cited_by_place(claim, sources):
            yield citation
    elif part["code"] or part["word"] or (part["path"] and is_path(text) and "/" in text):
        yield quote(text, start)
