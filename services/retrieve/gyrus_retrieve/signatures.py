"""Finds the lines that introduce a symbol."""

from collections.abc import Iterator

from gyrus_shared.source.documents import Document
from gyrus_shared.source.languages import LANGUAGES, Language

LINES_ABOVE = 2  # of the name: a return type, a decorator
LINES_BELOW = 12  # a parameter each
MAX_CHARS = 600


def signature_lines(document: Document, index: int) -> range:
    """Of the piece at `index`: from after its comment to the line that opens its body. Empty if it heads no symbol."""
    piece = document.pieces[index]
    if not piece.head or document.language is None:
        return range(0)
    language, name = LANGUAGES[document.language], piece.symbol.rpartition(".")[2]
    lines = piece.text.split("\n")
    code = set()
    for named in _outside_comments(lines, language):
        code.add(named)
        if name in lines[named]:
            break
    else:
        return range(0)
    first = last = named
    while first - 1 in code and named - first < LINES_ABOVE:
        first -= 1
    if language.calls != "none":
        following = range(named, min(named + LINES_BELOW, len(lines)))
        last = next((number for number in following if lines[number].rstrip().endswith(("{", ":"))), named)
        if any(line.rstrip().endswith(";") or not line.strip() for line in lines[named:last]):
            last = named
    if sum(map(len, lines[first : last + 1])) > MAX_CHARS:
        return range(0)
    return range(document.starts[index] + first, document.starts[index] + last + 1)


def _outside_comments(lines: list[str], language: Language) -> Iterator[int]:
    closer = ""
    for number, line in enumerate(map(str.strip, lines)):
        closer = closer or next((end for start, end in language.block_comments if line.startswith(start)), "")
        if closer:
            closer = "" if closer in line else closer
        elif line and not line.startswith(language.line_comments):
            yield number
