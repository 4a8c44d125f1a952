"""File versions as lists of line hashes, put together from pieces so that what versions share is read once."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from gyrus_shared.database import fetch_binary
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import split_layout

Hashes = NDArray[np.int64]

_SPACE = b" \t\r\f\v"
_LAYOUTS = """
    SELECT wanted, found.layout FROM unnest(%b::text[]) wanted, LATERAL (
        SELECT layout FROM blobs WHERE repo_id = %s AND key = wanted COLLATE "C" LIMIT 1
    ) found
"""
_PIECES = """
    SELECT wanted, convert_to(found.text, 'UTF8') FROM unnest(%b::bytea[]) wanted, LATERAL (
        SELECT text FROM pieces WHERE repo_id = %s AND digest = wanted LIMIT 1
    ) found
"""


class HashedPiece(NamedTuple):
    text: bytes
    hashes: bytes  # of its lines, end to end

    @classmethod
    def of(cls, text: bytes) -> "HashedPiece":
        lines = text.translate(None, _SPACE).split(b"\n")[:-1]
        return cls(text, np.fromiter(map(hash, lines), np.int64, len(lines)).tobytes())


class Text:
    """Lines that differ only in white space have the same hash."""

    def __init__(self, pieces: list[HashedPiece]) -> None:
        self._pieces = pieces
        self.hashes: Hashes = np.frombuffer(b"".join([piece.hashes for piece in pieces]), np.int64)

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def lines(self) -> list[bytes]:
        return b"".join([piece.text for piece in self._pieces]).split(b"\n")[:-1]


class Texts:
    """What one request has read."""

    def __init__(self, db: Connection, repo_id: int) -> None:
        self._db, self._repo_id = db, repo_id
        self._layouts: dict[str, bytes | None] = {}
        self._pieces: dict[bytes, HashedPiece] = {}
        self.bytes_read = 0

    def __contains__(self, blob: str) -> bool:
        return blob in self._layouts

    def load(self, blobs: Iterable[str]) -> None:
        """In two queries, however many they are."""
        if not (missing := [blob for blob in set(blobs) if blob not in self._layouts]):
            return
        layouts = dict.fromkeys(missing) | dict(fetch_binary(self._db, _LAYOUTS, (missing, self._repo_id)))
        self._layouts |= layouts
        digests = set(split_layout(b"".join(filter(None, layouts.values())))) - self._pieces.keys()
        for digest, text in fetch_binary(self._db, _PIECES, (list(digests), self._repo_id)) if digests else ():
            self._pieces[digest] = HashedPiece.of(text)
            self.bytes_read += len(text)

    def add(self, document: Document) -> None:
        """For a version that no commit has."""
        digests = [piece.digest() for piece in document.pieces]
        self._layouts[document.blob] = b"".join(digests)
        for digest, piece in zip(digests, document.pieces, strict=True):
            self._pieces[digest] = HashedPiece.of(piece.text.encode())

    def get(self, blob: str) -> Text | None:
        """None for a version that was skipped."""
        self.load([blob])
        layout = self._layouts[blob]
        return None if layout is None else Text([self._pieces[digest] for digest in split_layout(layout)])
