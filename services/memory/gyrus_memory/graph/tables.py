"""The graph's tables. An entity has no row of its own: it exists for whoever may see a note that names it."""

from sqlalchemy import Column, DateTime, Integer, Table, Text

from gyrus_shared.tables import metadata

mentions = Table(
    "mentions",
    metadata,
    Column("tenant_id", Integer),
    Column("note_id", Text, primary_key=True),
    Column("entity", Text, primary_key=True),  # entities.entity_id of `name`
    Column("name", Text),
    Column("kind", Text),  # messages.associations.Kind
    Column("scope", Text),  # with `written_at`: the note's, for the indexes
    Column("written_at", DateTime(timezone=True)),
)

relations = Table(
    "relations",
    metadata,
    Column("tenant_id", Integer),
    Column("note_id", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("relation", Text, primary_key=True),  # messages.associations.Relation
    Column("object", Text, primary_key=True),
    Column("subject_name", Text),
    Column("object_name", Text),
    Column("scope", Text),
    Column("written_at", DateTime(timezone=True)),
)
