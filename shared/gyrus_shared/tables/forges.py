"""Organisations, and the secrets that go with repositories."""

from sqlalchemy import BigInteger, Column, DateTime, Integer, LargeBinary, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from gyrus_shared.tables import metadata

organisations = Table(
    "organisations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("name", Text),
    Column("forge", Text),  # messages.organisations.ForgeKind
    Column("url", Text),
    Column("api_url", Text),
    Column("path", Text),  # its name on the forge
    Column("selection", JSONB),  # messages.organisations.Selection
    Column("dismissed", ARRAY(BigInteger)),  # the forge's ids of removed repositories, which listings skip
    Column("skipped", JSONB),  # messages.organisations.Skipped, from the last listing
    Column("attempts", Integer),  # failed listings in a row
    Column("limited_until", DateTime(timezone=True)),  # when the forge's rate limit ends
    Column("bookmark", JSONB(none_as_null=True)),  # how far a listing had come when it met the rate limit
    Column("listed_at", DateTime(timezone=True)),
    Column("error", Text),
)

git_credentials = Table(
    "git_credentials",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("organisation_id", Integer),  # if set, it is for that organisation's repositories alone
    Column("url", Text),  # it is sent to this URL and those under it
    Column("username", Text),
    Column("app_id", Text),  # if set, the secret is this GitHub App's private key, and not a token
    Column("sealed", LargeBinary),  # the secret, encrypted
    Column("created_at", DateTime(timezone=True)),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),  # random, and part of its URL
    Column("tenant_id", Integer),
    Column("organisation_id", Integer),
    Column("repo_id", Integer),
    Column("sealed", LargeBinary),
    Column("delivered_at", DateTime(timezone=True)),
    Column("missed_at", DateTime(timezone=True)),  # when a poll last found a push that it had not delivered
)
