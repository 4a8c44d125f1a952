"""The embedding backlog as rows, and what lets a push cost no more than its changes."""

from alembic import op

from gyrus_shared.migrations.privileges import isolate

revision = "0019"
down_revision = "0018"

TABLES = {
    "vector_backlog": """
        space text COLLATE "C", is_past boolean, path text COLLATE "C", blob text COLLATE "C", role text,
        priority bigint NOT NULL, lease uuid,
        PRIMARY KEY (repo_id, path, blob, space, is_past)""",
    "backlog_marks": """
        space text COLLATE "C", versions bytea, sequence bigint NOT NULL DEFAULT -1, PRIMARY KEY (repo_id, space)""",
    "vector_purges": """path text COLLATE "C", PRIMARY KEY (repo_id, path)""",
}

CHANGES = """
CREATE INDEX vector_backlog_in_order ON vector_backlog (repo_id, space, is_past, priority, path, blob);

ALTER TABLE vectors ADD content bytea;
CREATE INDEX vectors_by_content ON vectors (tenant_id, content) WHERE content IS NOT NULL;
-- The repository comes last. Postgres takes one that its statistics lack for empty, and would use any index that starts
-- with it for any query.
CREATE INDEX vectors_by_path ON vectors (path, repo_id);
CREATE INDEX file_changes_by_path ON file_changes (path, repo_id);

CREATE SEQUENCE commit_sequence;
GRANT USAGE ON SEQUENCE commit_sequence TO gyrus_service;
ALTER TABLE commits ADD sequence bigint NOT NULL DEFAULT 0, ADD is_placed boolean NOT NULL DEFAULT true;
CREATE INDEX commits_by_sequence ON commits (repo_id, sequence);
CREATE INDEX commits_unplaced ON commits (repo_id) WHERE NOT is_placed;
"""


def upgrade() -> None:
    for table, columns in TABLES.items():
        op.execute(f"""
            CREATE TABLE {table} (
                tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer, {columns},
                FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
            )""")
    op.execute(CHANGES)
    isolate(*TABLES)
