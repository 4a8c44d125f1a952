"""The unit of ranking and embedding: a symbol, a run of small ones, or some statements of a long one."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from gyrus_shared.index.statements import LONGEST, SHORTEST, cut_between_statements
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import DIGEST_BYTES, OUTPUT_KIND, Piece
from gyrus_shared.source.roles import Role
from gyrus_shared.source.words import IDENTIFIER, as_words

# Raise it when passages are cut or worded differently: stored vectors then no longer describe them.
PASSAGE_FORMAT = 2

_VECTORS_PER_FILE = dict.fromkeys(Role, 1) | {
    Role.SOURCE: 1000,
    Role.BUILD: 300,
    Role.DOCS: 300,
    Role.EXAMPLE: 4,
    Role.TEST: 6,
}


class Passage(NamedTuple):
    path: str
    line: int
    end_line: int
    text: str
    piece: Piece  # the piece whose symbol names the passage
    part: int  # its place among the passages of a long piece

    def digest(self) -> bytes:
        return blake2b(f"{self.path}\0{self.piece.symbol}\0{self.text}".encode(), digest_size=DIGEST_BYTES).digest()

    def sketch(self) -> int:
        """A SimHash of its identifiers: the more two passages have in common, the fewer of its 64 bits differ."""
        names = set(IDENTIFIER.findall(self.text[:LONGEST]))
        hashes = np.frombuffer(b"".join(blake2b(name.encode(), digest_size=8).digest() for name in names), np.uint8)
        majority = 2 * np.unpackbits(hashes).reshape(-1, 64).sum(axis=0) > len(names)
        return int.from_bytes(np.packbits(majority).tobytes(), signed=True)

    def wording(self) -> str:
        """What the embedder reads. Each identifier comes once: that ranks better, and takes a third less time."""
        place = "/".join(self.path.split("/")[-2:]).rsplit(".", 1)[0]
        identifiers = dict.fromkeys(IDENTIFIER.findall(f"{place} {self.piece.symbol} {self.text[:LONGEST]}"))
        return " ".join(word for word in as_words(" ".join(identifiers)).split() if not word.isdigit())


def passages_of(document: Document) -> Iterator[Passage]:
    for run in runs_of(document.pieces):
        pieces = document.pieces[run.start : run.stop]
        named = max(pieces, key=lambda piece: (piece.head, len(piece.text)))
        line = document.starts[run.start]
        for part, text in enumerate(cut_between_statements("".join(piece.text for piece in pieces))):
            lines = text.count("\n")
            yield Passage(document.path, line, line + lines - 1, text, named, part)
            line += lines


def runs_of(pieces: Sequence[Piece]) -> Iterator[range]:
    """Groups small pieces. A large one stands alone, so that its passage survives changes to its neighbours."""
    start = stop = size = 0
    for index, piece in enumerate(pieces):
        if piece.text.isspace():
            continue
        if size and (size >= SHORTEST or len(piece.text) >= SHORTEST or piece.kind == OUTPUT_KIND):
            yield range(start, stop)
            size = 0
        if piece.kind != OUTPUT_KIND:
            start, stop, size = start if size else index, index + 1, size + len(piece.text)
    if size:
        yield range(start, stop)


def worth_embedding(document: Document, role: Role) -> list[Passage]:
    passages = list(passages_of(document))
    return [passages[place] for place in places_to_embed(role, len(passages))]


def places_to_embed(role: Role, passages: int) -> Sequence[int]:
    """Embedding is the slow step, so a file that seldom answers a question gets only a few vectors, evenly spread."""
    allowed = _VECTORS_PER_FILE[role]
    if passages <= allowed:
        return range(passages)
    return [(2 * share + 1) * passages // (2 * allowed) for share in range(allowed)]
