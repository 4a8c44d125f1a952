"""Room for masking stored text again when a release masks more."""

from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE notes ADD original jsonb;
        CREATE TABLE masking (version integer PRIMARY KEY);
        ALTER TABLE masking ENABLE ROW LEVEL SECURITY;
        INSERT INTO masking VALUES (1)""")
