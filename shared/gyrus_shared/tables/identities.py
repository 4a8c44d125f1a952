"""Who members are at an identity provider or a forge, and whom a tenant admits."""

from sqlalchemy import Column, DateTime, Integer, LargeBinary, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from gyrus_shared.tables import metadata

identities = Table(
    "identities",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("member_id", Integer),
    Column("issuer", Text),  # a URL with no final slash
    Column("subject", Text),  # on a forge, the user's numeric id
    Column("name", Text),  # only to be shown: a login or an address can pass to someone else
    Column("created_at", DateTime(timezone=True)),
    # The rest are set on the one identity that a member signs in with, and not on a linked account.
    Column("domain", Text),  # of a verified address
    Column("groups", ARRAY(Text)),
    Column("group_ids", JSONB),  # on a forge: the id of each group, by its name in lower case
    Column("confirmed_until", DateTime(timezone=True)),  # how long the provider's last answer is relied on
    Column("sealed", LargeBinary),  # the provider's tokens, with which to ask it again
    Column("check_at", DateTime(timezone=True)),
)

admissions = Table(
    "admissions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("kind", Text),  # domain or group
    Column("value", Text),
    Column("role", Text),
    Column("repo_ids", ARRAY(Integer)),  # null for every repository
    Column("group_ids", JSONB),  # of its forge group and those above that, as its first member had them
)
