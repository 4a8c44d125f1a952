"""The search index. All of it can be made again from the pieces and vectors that `tables.index` holds."""

from sqlalchemy import BigInteger, Boolean, Column, DateTime, Integer, LargeBinary, SmallInteger, Text, Uuid

from gyrus_shared.tables.index import repo_table

packs = repo_table(
    "packs",
    Column("id", Uuid, primary_key=True),
    Column("parent", Uuid),
    Column("size", BigInteger),  # before compression
    Column("created_at", DateTime(timezone=True)),
)

pack_chunks = repo_table(
    "pack_chunks",
    Column("pack", Uuid, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary),
)

# The columns are described in search.snapshots.StoredSegment.
segments = repo_table(
    "segments",
    Column("pack", Uuid, primary_key=True),
    Column("format", SmallInteger),
    Column("versions", LargeBinary),
    Column("is_past", Boolean),
    Column("needs_purge", Boolean),
)

# What has been analysed, and is in some segment.
file_versions = repo_table(
    "file_versions",
    Column("path", Text, primary_key=True),
    Column("blob", Text, primary_key=True),
    Column("variant", Text, primary_key=True),  # whatever else its analysis depends on, such as its role
    Column("number", Integer),
    Column("context_of", Text),  # its folder, if the roles of the files there depend on it
)

snapshots = repo_table(
    "snapshots",
    Column("commit", Text, primary_key=True),
    Column("id", Uuid),  # new whenever `versions` is
    Column("versions", LargeBinary),  # an encoded search.snapshots.VersionSet
    Column("format", SmallInteger),  # of the segments that hold them
    Column("generation", Integer),  # the repository's when it was made. An older one answers until it is replaced
    Column("created_at", DateTime(timezone=True)),
)

segment_vectors = repo_table(
    "segment_vectors",
    Column("segment", Uuid, primary_key=True),
    Column("space", Text, primary_key=True),
    Column("pack", Uuid),
    Column("changes", Integer),  # to its files' vectors since then
    Column("lacking", Integer),  # passages that should have a vector of their own, and had none
    Column("space_vectors", Integer),  # how many the space had then
)
