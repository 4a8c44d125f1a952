"""Several vector spaces in one index, and embedding that resumes by itself."""

from alembic import op

revision = "0005"
down_revision = "0004"

SPACES = """
CREATE TABLE vector_spaces (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer, space text COLLATE "C",
    hosted boolean NOT NULL, dimensions integer NOT NULL, centres bytea, gain double precision,
    tip text, completed_at timestamptz,
    PRIMARY KEY (repo_id, space),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
ALTER TABLE vector_spaces ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON vector_spaces USING (tenant_id = (SELECT current_tenant()));
GRANT SELECT, INSERT, UPDATE, DELETE ON vector_spaces TO gyrus_service;

INSERT INTO vector_spaces (tenant_id, repo_id, space, hosted, dimensions)
SELECT tenant_id, repo_id, space, false, max(vector_dims(embedding)) FROM vectors GROUP BY tenant_id, repo_id, space;

ALTER TABLE vectors DROP COLUMN rank;
ALTER TABLE jobs ADD space text;
"""

# Like claiming a job, it crosses tenants. It only queues work, and tells nothing.
RESUME = """
CREATE FUNCTION resume_embedding(in_pool text, local_space text, usual_space text, restarted boolean) RETURNS void
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE jobs SET state = 'queued', round = jobs.round + 1, attempts = 0, due_at = now(), done = 0, total = 0,
        error = NULL
    FROM repos
    WHERE repos.id = jobs.repo_id AND repos.pool = in_pool AND (repos.scope ->> 'embed')::boolean IS NOT false
        AND jobs.lane = 'vectors' AND jobs.state <> 'queued'
        AND (
            jobs.space <> CASE WHEN (repos.scope ->> 'local_only')::boolean THEN local_space ELSE usual_space END
            OR jobs.state = 'failed' AND (restarted OR jobs.due_at <= now())
        );
END;
REVOKE ALL ON FUNCTION resume_embedding FROM PUBLIC;
GRANT EXECUTE ON FUNCTION resume_embedding TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(SPACES)
    op.execute(RESUME)
