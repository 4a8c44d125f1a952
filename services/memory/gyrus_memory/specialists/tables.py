"""The specialists' tables."""

from sqlalchemy import BigInteger, Boolean, Column, DateTime, Integer, LargeBinary, Table, Text, func
from sqlalchemy.dialects.postgresql import ARRAY

from gyrus_shared.tables import metadata

# A specialist has the audience of its notes, which all share one. So it tells nobody of a note that they may not see.
specialists = Table(
    "specialists",
    metadata,
    Column("tenant_id", Integer),
    Column("id", Text, primary_key=True),
    Column("scope", Text),
    Column("visibility", Text),
    Column("repo_id", Integer),
    Column("member_id", Integer),  # only of a private one
    Column("name", Text),  # Postgres blanks this and the next three when one of its notes is deleted or retired
    Column("triggers", ARRAY(BigInteger)),  # terms
    Column("words", ARRAY(Text)),  # the triggers as they are written
    Column("centroid", LargeBinary),  # little-endian floats
    Column("model", Text),  # the one whose vectors made the centroid
    Column("revision", Integer),  # rises when its notes change
    Column("spawned_at", DateTime(timezone=True)),
    Column("woken_at", DateTime(timezone=True)),
    Column("wakes", BigInteger),
)
LAST_ACTIVE_AT = func.coalesce(specialists.c.woken_at, specialists.c.spawned_at)

# A row for each note that has been offered to the specialists.
placements = Table(
    "placements",
    metadata,
    Column("tenant_id", Integer),
    Column("note_id", Text, primary_key=True),
    Column("scope", Text),
    Column("arrival", BigInteger),
    Column("specialist_id", Text),  # null while it is loose
    Column("released", Boolean),  # by a specialist that was pruned: it may join another, but helps to spawn none
)
