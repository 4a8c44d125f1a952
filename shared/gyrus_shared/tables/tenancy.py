"""Who may ask, what they asked, and what they have spent."""

from sqlalchemy import BigInteger, Boolean, Column, Date, DateTime, Integer, LargeBinary, SmallInteger, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, DOUBLE_PRECISION, JSONB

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
    Column("domains", ARRAY(Text)),  # those whose people its admins may admit
    Column("groups", ARRAY(Text)),  # likewise
    Column("requests_per_minute", Integer),
    Column("requests_per_day", Integer),
    Column("max_repos", Integer),
    Column("max_keys", Integer),
    Column("audit_days", Integer),
    Column("deleted_at", DateTime(timezone=True)),  # its keys have stopped, and its data is being removed
)

members = Table(
    "members",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("name", Text),
    Column("created_at", DateTime(timezone=True)),
    Column("removed_at", DateTime(timezone=True)),  # the row stays, because notes name their author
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
    Column("last_used_at", DateTime(timezone=True)),
    Column("prefix", Text),
    Column("requests_per_minute", Integer),  # null for the default
    Column("is_first", Boolean),  # it is GYRUS_FIRST_KEY
    # Only on a member's sign-in key, which their sessions and tokens stand for. After it, none of their keys works.
    Column("confirmed_until", DateTime(timezone=True)),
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

audit_entries = Table(
    "audit_entries",
    metadata,
    Column("id", BigInteger, primary_key=True),
    Column("tenant_id", Integer),
    Column("at", DateTime(timezone=True)),
    Column("member", Text),
    Column("key_id", Integer),  # null for an operator and for the database's owner
    Column("grants", ARRAY(Integer)),  # the key's, at the time
    Column("action", Text),
    Column("tool", Text),
    Column("repos", ARRAY(Text)),
    Column("asked", JSONB),
    Column("status", SmallInteger),
    Column("request_id", Text),
)

# The rest belong to no tenant, and only the database's owner can touch them.
operator_keys = Table(
    "operator_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", LargeBinary),
    Column("created_at", DateTime(timezone=True)),
)

operator_entries = Table(
    "operator_entries",
    metadata,
    Column("id", BigInteger, primary_key=True),
    Column("at", DateTime(timezone=True)),
    Column("member", Text),
    Column("action", Text),
    Column("asked", JSONB),
    Column("status", SmallInteger),
    Column("request_id", Text),
)

# First keys that went with their tenant, and that migrating must not bring back.
spent_first_keys = Table("spent_first_keys", metadata, Column("digest", LargeBinary, primary_key=True))

# One row: the MASKING_VERSION that stored notes, reports and audit entries have been through.
masking = Table("masking", metadata, Column("version", Integer, primary_key=True))
