"""How far behind each pool is, and which request set a job or a report off."""

from alembic import op

revision = "0013"
down_revision = "0012"

MONITORING = """
ALTER TABLE jobs ADD request_id text, ADD queued_at timestamptz NOT NULL DEFAULT now();
ALTER TABLE reports ADD request_id text;

-- `due_at` moves with every slice, so it cannot say for how long a repository has been behind.
CREATE FUNCTION note_queued() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.queued_at = now();
    RETURN NEW;
END $$;
CREATE TRIGGER note_queued BEFORE UPDATE OF state ON jobs
    FOR EACH ROW WHEN (OLD.state <> 'queued' AND NEW.state = 'queued') EXECUTE FUNCTION note_queued();

-- It crosses tenants, and tells only counts.
CREATE FUNCTION pool_backlogs()
RETURNS TABLE (pool text, repos bigint, stage text, queued bigint, failed bigint, lag double precision)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT pools.pool, pools.repos, work.stage, work.queued, work.failed, work.lag
    FROM (SELECT repos.pool, count(*) AS repos FROM repos GROUP BY 1) pools LEFT JOIN (
        SELECT repos.pool, jobs.stage, count(*) FILTER (WHERE state = 'queued') AS queued,
            count(*) FILTER (WHERE state = 'failed') AS failed,
            extract(epoch FROM now() - min(queued_at) FILTER (WHERE state = 'queued'))::double precision AS lag
        FROM jobs JOIN repos ON repos.id = jobs.repo_id WHERE state IN ('queued', 'failed') GROUP BY 1, 2
    ) work USING (pool);
END;

REVOKE ALL ON FUNCTION pool_backlogs FROM PUBLIC;
GRANT EXECUTE ON FUNCTION pool_backlogs TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(MONITORING)
