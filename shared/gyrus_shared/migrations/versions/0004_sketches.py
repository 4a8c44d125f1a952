"""A version without a vector borrows by likeness, instead of by its place in the symbol."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("ALTER TABLE vectors DROP COLUMN part, ADD COLUMN sketch bigint NOT NULL DEFAULT 0")
