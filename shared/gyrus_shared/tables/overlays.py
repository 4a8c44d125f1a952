"""Members' uncommitted work. Postgres fills in `member_id`, and shows a row to that member alone."""

from sqlalchemy import BigInteger, Boolean, Column, DateTime, Integer, LargeBinary, SmallInteger, Text, Uuid
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from gyrus_shared.tables.index import repo_table

# The other columns are described in index.overlays.Overlay.
overlays = repo_table(
    "overlays",
    Column("id", Text, primary_key=True),  # random, since the audit log records it
    Column("member_id", Integer),
    Column("digest", Text),  # of the request that it answers
    Column("commit", Text),
    Column("pack", Uuid),
    Column("format", SmallInteger),  # of its segment
    Column("surroundings", JSONB),  # by path, the digest of those that each of its files was analysed in
    Column("blobs", ARRAY(Text)),  # the keys of `overlay_blobs` that it needs
    Column("files", JSONB),
    Column("symbols", JSONB),  # each an index.changes.SymbolChange
    Column("message", Text),
    Column("warnings", JSONB),
    Column("is_reviewed", Boolean),  # it has a report, so newer ones do not push it out
    Column("created_at", DateTime(timezone=True)),
    Column("used_at", DateTime(timezone=True)),
)

# File versions that no commit has. They are kept apart from `blobs` and `pieces`, which all members search.
overlay_blobs = repo_table(
    "overlay_blobs",
    Column("member_id", Integer, primary_key=True),
    Column("key", Text, primary_key=True),  # like that of a blob, but different for each member
    Column("size", BigInteger),
    Column("language", Text),
    Column("reason", Text),
    Column("pieces", LargeBinary),  # as index.documents encodes them; null when skipped
    Column("used_at", DateTime(timezone=True)),
)
