"""What is left to do to a repository's vectors."""

from sqlalchemy import BigInteger, Boolean, Column, LargeBinary, Text, Uuid

from gyrus_shared.tables.index import repo_table

# The file versions that wait for vectors.
vector_backlog = repo_table(
    "vector_backlog",
    Column("path", Text, primary_key=True),
    Column("blob", Text, primary_key=True),
    Column("space", Text, primary_key=True),
    Column("is_past", Boolean, primary_key=True),  # false if a head holds it
    Column("role", Text),  # at that head
    Column("priority", BigInteger),  # the lowest goes first
    Column("lease", Uuid),  # of the job that took it, which has it for as long as that lease holds
)

# What has been put on the backlog so far. Without its row, a space's whole backlog is worked out again.
backlog_marks = repo_table(
    "backlog_marks",
    Column("space", Text, primary_key=True),
    Column("versions", LargeBinary),  # of heads: an encoded search.snapshots.VersionSet
    Column("sequence", BigInteger),  # of the past: the highest `commits.sequence`
)

# The paths that may have vectors of text which has left the index.
vector_purges = repo_table("vector_purges", Column("path", Text, primary_key=True))
