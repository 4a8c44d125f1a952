"""Tells a pasted bug report or request from a question, and sorts its lines into title, prose and code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gyrus_retrieve.ranking.traces import MAX_LINE_CHARS, is_frame

MAX_TITLE_CHARS = 300
WORDS_BESIDE_A_TRACE = 12  # of prose; fewer may be the runtime's own
WRAPPED_LINES = 6  # that a question may be typed on

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)  # a template's instructions
_FENCE = re.compile(r"\s*(?:```|~~~)[^`]*$")
_LINK = re.compile(r"https?://[^\s)>\]]+")
_FORM = re.compile(
    r"""\s*(?:
        \#{1,6}\ (?>\S+\s*){1,6}+                                   # a heading
      | \*\*[^*]{1,100}\*\*:?                                       # the same in bold
      | [-*]\ \[[ xX]\].*                                           # a check box
      | [-*+│├└─|`\s]*+(?:[\w.:*()/@-]++[\s:=|]++){1,4}v?\d+\.\d[\w.+-]*+(?:\s++\S++){0,3}  # the version of something
      | _No\ response_
    )\s*""",
    re.VERBOSE,
)
_HEADING = re.compile(r"#{2,6} |\*\*[^*]+\*\*:?\s*$")
_SENTENCE = re.compile(r"[^\W\d][,.]? [^\W\d]++,? [^\W\d]++,? [^\W\d]")
_ERROR = re.compile(r"(?:error|exception|warning|panic|fatal)\w{0,20}:", re.IGNORECASE)
_CODE = re.compile(r"^(?: {4}|\t|>>> |\$ |#include)|[;{}]\s*$")


class BugReport(NamedTuple):
    text: str  # as it was pasted
    title: str
    prose: str
    code: str  # samples, output and traces

    @classmethod
    def of(cls, text: str) -> "BugReport | None":
        """None for a question, and for a trace or a message that is pasted alone."""
        lines = [line[:MAX_LINE_CHARS] for line in _COMMENT.sub("", text).splitlines() if line.strip()]
        if len(lines) < 2 or _is_wrapped_question(lines):
            return None
        has_title = len(lines[0]) <= MAX_TITLE_CHARS and not _FENCE.match(lines[0]) and not _HEADING.match(lines[0])
        body = list(_sorted_lines(lines[has_title:]))
        prose = [line for line, is_code in body if not is_code]
        sentences = [line for line in prose if _SENTENCE.search(line) and not _ERROR.search(line)]
        least = WORDS_BESIDE_A_TRACE if any(map(is_frame, lines)) else 1
        if sum(len(line.split()) for line in sentences) < least and not (has_title and any(map(_FENCE.match, lines))):
            return None
        title = lines[0] if has_title else sentences[0][:MAX_TITLE_CHARS]
        return cls(text, title, "\n".join(prose), "\n".join(line for line, is_code in body if is_code))


def _is_wrapped_question(lines: list[str]) -> bool:
    """Or a list of questions."""
    runs_on = lines[0].rstrip().endswith(("?", ",", ":")) or lines[1][0].islower()
    return len(lines) <= WRAPPED_LINES and runs_on and lines[-1].rstrip().endswith("?")


def _sorted_lines(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Those that say something of their own, each with whether it is code."""
    is_fenced = False
    for line in lines:
        if _FENCE.match(line):
            is_fenced = not is_fenced
        elif not _FORM.fullmatch(line):
            yield _LINK.sub(" ", line), is_fenced or bool(_CODE.search(line)) or is_frame(line)
