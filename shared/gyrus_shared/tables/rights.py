"""Who may read what on a forge. The SQL function `key_rights` applies it to every request."""

from sqlalchemy import BigInteger, Column, DateTime, Integer, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY

from gyrus_shared.tables import metadata

# A row for each organisation whose forge decides which signed-in members see its repositories.
forge_rights = Table(
    "forge_rights",
    metadata,
    Column("tenant_id", Integer),
    Column("organisation_id", Integer, primary_key=True),
    Column("issuer", Text),  # of the identities that are accounts on its forge
    Column("read_at", DateTime(timezone=True)),  # when the last whole reading of its teams began
    Column("valid_until", DateTime(timezone=True)),  # after which none of its grants counts
    Column("requests", Integer),  # that the reading took
    Column("error", Text),
)

# Each repository's own list of people, which costs a request, and so is read in turn.
collaborator_lists = Table(
    "collaborator_lists",
    metadata,
    Column("tenant_id", Integer),
    Column("organisation_id", Integer),
    Column("repo_id", Integer, primary_key=True),
    Column("forge_id", BigInteger),
    Column("path", Text),
    Column("route", Text),  # in the forge's API
    Column("due_at", DateTime(timezone=True)),
    Column("read_at", DateTime(timezone=True)),
    Column("error", Text),
)

# Kept for every account, so that a new member's rights are known before they sign in.
forge_grants = Table(
    "forge_grants",
    metadata,
    Column("tenant_id", Integer),
    Column("organisation_id", Integer),
    Column("subject", Text),  # an account's numeric id, or * for any account
    Column("reason", Text),
    Column("repo_ids", ARRAY(Integer)),
    Column("valid_until", DateTime(timezone=True)),
    Column("list_id", Integer),  # the repository whose list of collaborators it comes from, if one does
)
