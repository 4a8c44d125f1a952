"""Background work of every kind."""

from sqlalchemy import BigInteger, Column, DateTime, Integer, SmallInteger, Table, Text, Uuid

from gyrus_shared.tables import metadata

# One row for each kind, repository and key, reused by every run. A job is running while its lease lasts.
jobs = Table(
    "jobs",
    metadata,
    Column("id", BigInteger, primary_key=True),
    Column("tenant_id", Integer),
    Column("kind", Text),  # jobs.kinds
    Column("repo_id", Integer),  # null if it belongs to no repository
    Column("key", Text),  # tells a kind's jobs apart, or is empty
    Column("lane", Text),
    Column("priority", SmallInteger),
    Column("state", Text),  # queued, done, failed or cancelled
    Column("round", Integer),  # rises with each request, so that one made during a run is not lost
    Column("attempts", Integer),
    Column("due_at", DateTime(timezone=True)),  # of its next run, if it has one. A recurring job's is set while done
    Column("lease", Uuid),
    Column("lease_until", DateTime(timezone=True)),
    Column("claimed_at", DateTime(timezone=True)),  # the tenant whose last claim is oldest goes next
    Column("finished_at", DateTime(timezone=True)),
    Column("done", Integer),
    Column("total", Integer),
    Column("error", Text),
    Column("space", Text),  # of an embedding job: the space that it last worked on
    Column("request_id", Text),  # of the request that last asked for it, for the log
    Column("queued_at", DateTime(timezone=True)),  # since when it has been unfinished; set by a trigger
)
