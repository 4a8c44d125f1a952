"""File versions, put back together from their pieces."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import accumulate

from sqlalchemy import Connection, select

from gyrus_shared.database import among, fetch_binary
from gyrus_shared.source.pieces import Piece, split_layout
from gyrus_shared.tables.index import blobs

_PIECES = """
    SELECT piece.* FROM unnest(%b::bytea[]) wanted, LATERAL (
        SELECT digest, text, symbol, kind, ordinal, condition, depth, head
        FROM pieces WHERE repo_id = %s AND digest = wanted LIMIT 1
    ) piece
"""


@dataclass(frozen=True, slots=True)
class Document:
    """A text file at some commit."""

    path: str
    blob: str
    language: str | None
    pieces: list[Piece]
    starts: list[int]  # the line, from 1, on which each piece starts; then one past the last line

    @classmethod
    def of(cls, path: str, blob: str, language: str | None, pieces: list[Piece]) -> "Document":
        return cls(path, blob, language, pieces, list(accumulate((p.text.count("\n") for p in pieces), initial=1)))

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def lines(self, first: int, last: int) -> str:
        """Lines `first` to `last`, from 1 and inclusive, each with its newline."""
        start, stop = bisect_right(self.starts, first) - 1, bisect_right(self.starts, last)
        lines, offset = "".join(piece.text for piece in self.pieces[start:stop]).split("\n")[:-1], self.starts[start]
        return "".join(f"{line}\n" for line in lines[first - offset : last - offset + 1])


def load_documents(db: Connection, repo_id: int, files: Collection[tuple[str, str]]) -> list[Document]:
    """The (path, blob key) pairs that hold text, in the order given."""
    query = select(blobs.c.key, blobs.c.language, blobs.c.layout).where(
        blobs.c.repo_id == repo_id, among(blobs.c.key, {blob for _, blob in files}), blobs.c.layout.is_not(None)
    )
    stored = {key: (language, split_layout(layout)) for key, language, layout in db.execute(query)}
    pieces = load_pieces(db, repo_id, {digest for _, digests in stored.values() for digest in digests})
    return [
        Document.of(path, blob, stored[blob][0], [pieces[digest] for digest in stored[blob][1]])
        for path, blob in files
        if blob in stored
    ]


def load_pieces(db: Connection, repo_id: int, digests: Collection[bytes]) -> Mapping[bytes, Piece]:
    return {row[0]: Piece(*row[1:]) for row in fetch_binary(db, _PIECES, (list(digests), repo_id))}
