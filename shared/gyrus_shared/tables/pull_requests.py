"""Which organisations' pull requests get a check, and what has been posted on each."""

from sqlalchemy import BigInteger, Column, DateTime, Integer, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from gyrus_shared.tables import metadata

check_settings = Table(
    "check_settings",
    metadata,
    Column("tenant_id", Integer),
    Column("organisation_id", Integer, primary_key=True),
    Column("terms", JSONB),  # messages.review.Terms
    Column("key_id", Integer),  # which pays for models
)

pull_requests = Table(
    "pull_requests",
    metadata,
    Column("tenant_id", Integer),
    Column("repo_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("round", Integer),  # of the job, when it last asked the forge about the pull request
    Column("described", JSONB),  # messages.pull_requests.PullRequest
    Column("report_id", Text),
    Column("state", Text),  # messages.pull_requests.CheckState
    Column("error", Text),  # why it was not reviewed, or its result not posted
    Column("marker", Text),  # hidden in the comment, to find it again if the forge's reply was lost
    Column("comment_id", BigInteger),
    Column("comment", Text),  # as last posted
    Column("updated_at", DateTime(timezone=True)),
)
