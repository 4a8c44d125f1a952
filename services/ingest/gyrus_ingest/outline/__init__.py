"""Turns a file's text into pieces: by symbol where its language is known, else into stable stretches of lines.

Parsers and remembered segments are shared within a process, so call `outline` from one thread at a time.
"""

from typing import NamedTuple

from gyrus_ingest.outline.plain import split_plain
from gyrus_ingest.outline.rules import RULES
from gyrus_ingest.outline.segments import read_pieces
from gyrus_ingest.outline.symbols import Unsplittable
from gyrus_shared.source.languages import Language, language_in
from gyrus_shared.source.pieces import Piece

__all__ = ["WHOLE_REASONS", "Outline", "outline", "split_plain"]

MINIFIED_LINE_CHARS = 1000  # on average; people write about 40

WHOLE_REASONS = {
    "no-grammar": "not in a language that is indexed by symbol",
    "syntax-errors": "syntax errors hide every symbol",
    "minified": "its lines are too long to tell symbols apart",
    "too-large-to-parse": "larger than the limit for parsing its language",
    "too-many-keys": "a data file with thousands of top-level keys",
    "too-deep": "conditionals are nested beyond the limit",
}


class Outline(NamedTuple):
    pieces: list[Piece]
    language: str | None
    whole_reason: str | None  # a key of WHOLE_REASONS, or None if the text was split by symbol


def outline(path: str, text: str) -> Outline:
    """Splits `text`, which has LF line endings and is empty or ends with one. Only the path's language matters."""
    language = language_in(path, text)
    if language is None:
        return Outline(split_plain(text), None, "no-grammar")
    try:
        _check_size(text, language)
        return Outline(read_pieces(text, language), language.name, None)
    except Unsplittable as reason:
        return Outline(split_plain(text), language.name, str(reason))


def _check_size(text: str, language: Language) -> None:
    rules = RULES[language.name]
    lines = text.count("\n")
    # Prose has long lines, and so has a notebook with images; only one of a single line hides its symbols.
    if len(text) > MINIFIED_LINE_CHARS * lines and (language.grammar or lines == 1):
        raise Unsplittable("minified")
    if len(text) > rules.max_chars or lines > rules.max_lines:
        raise Unsplittable("too-large-to-parse")
