"""The unit of ranking and embedding: a symbol, a run of small ones, or some statements of a long one."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from gyrus_shared.index.documents import Document
from gyrus_shared.pieces import DIGEST_BYTES, OUTPUT_KIND, Piece
from gyrus_shared.roles import Role, role_of
from gyrus_shared.words import as_words

# Raise it when passages are cut or worded differently: stored vectors then no longer describe them.
PASSAGE_FORMAT = 1

MIN_CHARS = 300  # less says too little to be ranked or read alone
MAX_CHARS = 1400  # about what the local model reads before it stops

_VECTORS_PER_FILE = dict.fromkeys(Role, 1) | {Role.SOURCE: 500, Role.BUILD: 200, Role.DOCS: 200, Role.TEST: 20}


class Passage(NamedTuple):
    path: str
    line: int
    end_line: int
    text: str
    piece: Piece  # the piece that names it
    part: int  # its place among the passages of a long piece

    def digest(self) -> bytes:
        return blake2b(f"{self.path}\0{self.piece.symbol}\0{self.text}".encode(), digest_size=DIGEST_BYTES).digest()

    def wording(self) -> str:
        """What the embedder reads."""
        place = "/".join(self.path.split("/")[-2:])
        return as_words(f"{place} {self.piece.symbol} {self.text[: 2 * MAX_CHARS]}")


def passages_of(document: Document) -> Iterator[Passage]:
    for run in _runs(document.pieces):
        pieces = document.pieces[run.start : run.stop]
        named = max(pieces, key=lambda piece: (piece.head, len(piece.text)))
        line = document.starts[run.start]
        for part, text in enumerate(_windows("".join(piece.text for piece in pieces))):
            lines = text.count("\n")
            yield Passage(document.path, line, line + lines - 1, text, named, part)
            line += lines


def _runs(pieces: list[Piece]) -> Iterator[range]:
    """A piece that is large enough stands alone, so that its passage survives changes to its neighbours."""
    start = stop = size = 0
    for index, piece in enumerate(pieces):
        if piece.text.isspace():
            continue
        if size and (size >= MIN_CHARS or len(piece.text) >= MIN_CHARS or piece.kind == OUTPUT_KIND):
            yield range(start, stop)
            size = 0
        if piece.kind != OUTPUT_KIND:
            start, stop, size = start if size else index, index + 1, size + len(piece.text)
    if size:
        yield range(start, stop)


def _windows(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > MAX_CHARS + MIN_CHARS:
        earliest, latest = start + MIN_CHARS, start + MAX_CHARS
        ends = (text.rfind(end, earliest, latest) + len(end) for end in ("\n\n", "}\n", ";\n", "\n"))
        stop = next((end for end in ends if end > earliest), text.index("\n", latest) + 1)
        yield text[start:stop]
        start = stop
    if start < len(text):
        yield text[start:]


def worth_embedding(passages: list[Passage]) -> list[Passage]:
    """Of one file's passages. Embedding is the slow step, so it is not spent on what seldom answers a question."""
    return passages[: _VECTORS_PER_FILE[role_of(passages[0].path)]] if passages else []
