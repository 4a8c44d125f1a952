"""When a poll last found a push that a webhook had not delivered."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.execute("ALTER TABLE webhooks ADD missed_at timestamptz")
