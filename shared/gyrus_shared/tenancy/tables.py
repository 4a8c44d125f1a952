"""Who may ask, and what they have spent."""

from sqlalchemy import BigInteger, Column, Date, DateTime, Integer, LargeBinary, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, DOUBLE_PRECISION

from gyrus_shared.tables import metadata

tenants = Table(
    "tenants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text),
    Column("created_at", DateTime(timezone=True)),
    Column("monthly_cap", DOUBLE_PRECISION),  # US dollars for models; null for no cap
    Column("git_hosts", ARRAY(Text)),  # null for the server's GYRUS_GIT_HOSTS
    Column("local_roots", ARRAY(Text)),  # null for the server's GYRUS_LOCAL_ROOTS
)

members = Table(
    "members",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("name", Text),
    Column("created_at", DateTime(timezone=True)),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("digest", LargeBinary),
    Column("label", Text),
    Column("created_at", DateTime(timezone=True)),
    Column("monthly_cap", DOUBLE_PRECISION),
    Column("member_id", Integer),
    Column("role", Text),  # messages.calls.Role
    Column("repo_ids", ARRAY(Integer)),  # its grants; null for every repository
    Column("expires_at", DateTime(timezone=True)),
    Column("revoked_at", DateTime(timezone=True)),
)

usage = Table(
    "usage",
    metadata,
    Column("tenant_id", Integer),
    Column("month", Date, primary_key=True),  # its first day
    Column("key_id", Integer, primary_key=True),  # 0 for background work
    Column("role", Text, primary_key=True),  # providers.ModelRole
    Column("model", Text, primary_key=True),
    Column("calls", BigInteger),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost", DOUBLE_PRECISION),  # US dollars
)
