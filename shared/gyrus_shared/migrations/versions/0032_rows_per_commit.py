"""Tells the planner that a commit has about 20 changes.

After the import of one huge tree it would take every commit to have all rows, and scan the table for each.
"""

from alembic import op

revision = "0032"
down_revision = "0031"


def upgrade() -> None:
    for table in ("symbol_changes", "file_changes"):
        op.execute(f"ALTER TABLE {table} ALTER commit SET (n_distinct = -0.05)")
        op.execute(f"ANALYZE {table} (commit)")
