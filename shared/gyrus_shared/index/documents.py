"""File versions, put back together from their pieces: those of commits, and those of the caller's own overlays."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import zstandard
from sqlalchemy import Connection, null, select

from gyrus_shared.database import among, fetch_binary
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece, split_layout
from gyrus_shared.tables.index import blobs
from gyrus_shared.tables.overlays import overlay_blobs

_PIECES = """
    SELECT piece.* FROM unnest(%b::bytea[]) wanted, LATERAL (
        SELECT digest, text, symbol, kind, ordinal, condition, depth, head
        FROM pieces WHERE repo_id = %s AND digest = wanted LIMIT 1
    ) piece
"""


class StoredBlob(NamedTuple):
    size: int
    language: str | None
    reason: str | None
    entropy: float | None
    has_text: bool


def load_blobs(db: Connection, repo_id: int, keys: Collection[str]) -> dict[str, StoredBlob]:
    """The blobs by key. A key that is not stored gets a blob that is marked unreadable."""
    found = dict.fromkeys(keys, StoredBlob(0, None, "unreadable", None, has_text=False))
    sources = (overlay_blobs, null(), overlay_blobs.c.pieces), (blobs, blobs.c.entropy, blobs.c.layout)
    for table, entropy, text in sources:
        query = select(*table.c["key", "size", "language", "reason"], entropy, text.is_not(None))
        rows = db.execute(query.where(table.c.repo_id == repo_id, among(table.c.key, keys)))
        found |= {key: StoredBlob(*facts) for key, *facts in rows}
    return found


def load_documents(db: Connection, repo_id: int, files: Collection[tuple[str, str]]) -> list[Document]:
    """The (path, blob key) pairs that hold text, in the order given."""
    query = select(blobs.c.key, blobs.c.language, blobs.c.layout).where(
        blobs.c.repo_id == repo_id, among(blobs.c.key, {blob for _, blob in files}), blobs.c.layout.is_not(None)
    )
    stored = {key: (language, split_layout(layout)) for key, language, layout in db.execute(query)}
    pieces = load_pieces(db, repo_id, {digest for _, digests in stored.values() for digest in digests})
    found = {key: (language, [pieces[digest] for digest in digests]) for key, (language, digests) in stored.items()}
    if others := {blob for _, blob in files} - found.keys():
        own = select(*overlay_blobs.c["key", "language", "pieces"]).filter_by(repo_id=repo_id)
        rows = db.execute(own.where(among(overlay_blobs.c.key, others), overlay_blobs.c.pieces.is_not(None)))
        found |= {key: (language, _decode_pieces(encoded)) for key, language, encoded in rows}
    return [Document.of(path, blob, *found[blob]) for path, blob in files if blob in found]


def load_pieces(db: Connection, repo_id: int, digests: Collection[bytes]) -> Mapping[bytes, Piece]:
    return {row[0]: Piece(*row[1:]) for row in fetch_binary(db, _PIECES, (list(digests), repo_id))}


def encode_pieces(pieces: Sequence[Piece]) -> bytes:
    return zstandard.compress(json.dumps(pieces).encode(), 1)


def _decode_pieces(encoded: bytes) -> list[Piece]:
    return [Piece(*piece) for piece in json.loads(zstandard.decompress(encoded))]
