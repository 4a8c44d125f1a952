"""An organisation's credential may be a GitHub App's private key. A paused listing now holds a route, not a URL."""

from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.execute("ALTER TABLE git_credentials ADD app_id text")
    op.execute("UPDATE organisations SET bookmark = NULL")
