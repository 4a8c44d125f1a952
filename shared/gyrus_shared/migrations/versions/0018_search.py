"""The stored search index. Ingest builds it from the pieces that are already there."""

from alembic import op

from gyrus_shared.migrations.privileges import allow_crossing, isolate

revision = "0018"
down_revision = "0017"

OF_A_PACK = "REFERENCES packs (tenant_id, repo_id, id) ON DELETE CASCADE"
TABLES = {
    "packs": f"""
        id uuid, parent uuid, size bigint NOT NULL, created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
        PRIMARY KEY (repo_id, id), UNIQUE (tenant_id, repo_id, id),
        FOREIGN KEY (tenant_id, repo_id, parent) {OF_A_PACK}""",
    "pack_chunks": f"""
        pack uuid, number integer, data bytea NOT NULL,
        PRIMARY KEY (repo_id, pack, number), FOREIGN KEY (tenant_id, repo_id, pack) {OF_A_PACK}""",
    "segments": f"""
        pack uuid, format smallint NOT NULL, versions bytea NOT NULL, is_past boolean NOT NULL,
        needs_purge boolean NOT NULL DEFAULT false,
        PRIMARY KEY (repo_id, pack), FOREIGN KEY (tenant_id, repo_id, pack) {OF_A_PACK}""",
    "file_versions": """
        path text COLLATE "C", blob text COLLATE "C", variant text COLLATE "C", number integer NOT NULL,
        context_of text COLLATE "C",
        PRIMARY KEY (repo_id, path, blob, variant), UNIQUE (repo_id, number)""",
    "snapshots": """
        commit text COLLATE "C", id uuid NOT NULL, versions bytea NOT NULL, format smallint NOT NULL,
        generation integer NOT NULL, created_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (repo_id, commit)""",
    "segment_vectors": f"""
        segment uuid, space text COLLATE "C", pack uuid NOT NULL, lacking integer NOT NULL,
        space_vectors integer NOT NULL, changes integer NOT NULL DEFAULT 0,
        PRIMARY KEY (repo_id, segment, space), FOREIGN KEY (tenant_id, repo_id, pack) {OF_A_PACK}""",
}

CHANGES = """
-- Chunks are compressed already.
ALTER TABLE pack_chunks ALTER data SET STORAGE EXTERNAL;
CREATE INDEX packs_by_parent ON packs (repo_id, parent) WHERE parent IS NOT NULL;
CREATE INDEX file_versions_by_context ON file_versions (repo_id, context_of) WHERE context_of IS NOT NULL;

ALTER TABLE repos DROP vector_generation, ADD versions_numbered integer NOT NULL DEFAULT 0, ADD formats text,
    ADD is_rebuilding boolean NOT NULL DEFAULT false, ADD heads text[] NOT NULL DEFAULT '{}';
ALTER TABLE commits ADD redo boolean NOT NULL DEFAULT false;
DROP INDEX commits_pending;
CREATE INDEX commits_waiting ON commits (repo_id, rank, hash) WHERE state = 'pending' OR redo;
-- Each push looks for what git can now read.
CREATE INDEX commits_unread ON commits (repo_id) WHERE state IN ('baseline', 'unreadable');
CREATE INDEX blobs_unread ON blobs (repo_id) WHERE reason = 'unreadable';
ALTER TABLE blobs ADD format smallint NOT NULL DEFAULT 1;
ALTER TABLE vector_spaces ADD vectors integer NOT NULL DEFAULT 0;
UPDATE vector_spaces stored
SET vectors = (SELECT count(*) FROM vectors WHERE repo_id = stored.repo_id AND space = stored.space);
-- From this moment, a repository's status shows that it is being rebuilt.
UPDATE jobs SET state = 'queued', round = round + 1, attempts = 0, due_at = now(), done = 0, total = 0
WHERE kind = 'tip' AND state = 'done';
"""

# Like claiming a job, it crosses tenants. It only queues work, and tells nothing.
QUEUE_OUTDATED = """
CREATE FUNCTION queue_outdated(in_pool text, current_formats text) RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE jobs SET state = 'queued', round = jobs.round + 1, attempts = 0, due_at = now(), done = 0, total = 0
    FROM repos
    WHERE repos.id = jobs.repo_id AND repos.pool = in_pool AND repos.tip IS NOT NULL
        AND repos.formats IS DISTINCT FROM current_formats AND jobs.kind = 'tip' AND jobs.state = 'done';
END;
"""


def upgrade() -> None:
    for table, columns in TABLES.items():
        op.execute(f"""
            CREATE TABLE {table} (
                tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer, {columns},
                FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
            )""")
    op.execute(CHANGES)
    op.execute(QUEUE_OUTDATED)
    isolate(*TABLES)
    allow_crossing("queue_outdated")
