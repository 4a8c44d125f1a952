"""The memory service's own tables. `notes` and `anchors` are in `gyrus_shared.tables`, since retrieve reads them."""

from sqlalchemy import BigInteger, Boolean, Column, Date, DateTime, Integer, Table, Text

from gyrus_shared.tables import metadata

# To follow a tenant's notes, read `version`, then in the same snapshot the tombstones and the notes that lie above the
# version read last time, in that order. `store.editing` is why none can be missed.
memory_states = Table(
    "memory_states",
    metadata,
    Column("tenant_id", Integer, primary_key=True),
    Column("version", BigInteger),
    Column("clock", DateTime(timezone=True)),  # stands in for the time, in simulations; no route sets it
)

tombstones = Table(
    "tombstones",
    metadata,
    Column("tenant_id", Integer),
    Column("id", Text, primary_key=True),
    Column("version", BigInteger),
    Column("final", Boolean),  # false if it only went with its repository, and so may be imported again
)

memory_scopes = Table(
    "memory_scopes",
    metadata,
    Column("tenant_id", Integer),
    Column("scope", Text, primary_key=True),
    Column("active_at", DateTime(timezone=True)),  # when a member last changed or reinforced one of its notes
    Column("quick_at", DateTime(timezone=True)),
    Column("full_at", DateTime(timezone=True)),
    Column("merged_through", BigInteger),  # notes up to this `arrival` have been compared with those before them
)

summaries = Table(
    "summaries",
    metadata,
    Column("tenant_id", Integer),
    Column("scope", Text),
    Column("visibility", Text),
    Column("repo_id", Integer),
    Column("member_id", Integer),  # only of a private one
    Column("month", Date),  # its first day
    Column("notes", Integer),
    Column("digest", Text),  # of the ids of those notes
    Column("text", Text),
    Column("writer", Text),
)
