"""File versions, put back together from their pieces."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select

from gyrus_shared.database import among, fetch_binary
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece, split_layout
from gyrus_shared.tables.index import blobs

_PIECES = """
    SELECT piece.* FROM unnest(%b::bytea[]) wanted, LATERAL (
        SELECT digest, text, symbol, kind, ordinal, condition, depth, head
        FROM pieces WHERE repo_id = %s AND digest = wanted LIMIT 1
    ) piece
"""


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
