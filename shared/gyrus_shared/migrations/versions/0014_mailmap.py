"""Which .mailmap a repository's stored authors follow."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute("ALTER TABLE repos ADD mailmap text")
