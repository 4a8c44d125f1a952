"""Organisations, git credentials, webhooks, polling, and fair turns for jobs."""

from alembic import op

revision = "0007"
down_revision = "0006"

TABLES = """
CREATE TABLE organisations (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL, forge text NOT NULL, url text NOT NULL, api_url text NOT NULL, path text NOT NULL,
    selection jsonb NOT NULL, dismissed bigint[] NOT NULL DEFAULT '{}', skipped jsonb NOT NULL DEFAULT '[]',
    round integer NOT NULL DEFAULT 1, listed_round integer NOT NULL DEFAULT 0, attempts integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now(), limited_until timestamptz NOT NULL DEFAULT 'epoch',
    lease uuid, lease_until timestamptz NOT NULL DEFAULT 'epoch',
    bookmark jsonb, listed_at timestamptz, error text,
    UNIQUE (tenant_id, name),
    UNIQUE (tenant_id, url),
    UNIQUE (tenant_id, id)
);

ALTER TABLE repos ADD organisation_id integer, ADD forge_id bigint, ADD listed jsonb, ADD upstream text,
    ADD refs_digest text, ADD fetched_at timestamptz, ADD checked_at timestamptz, ADD check_error text,
    ADD check_due_at timestamptz NOT NULL DEFAULT now() + interval '1 minute',
    ADD UNIQUE (organisation_id, forge_id),
    ADD FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations (tenant_id, id) ON DELETE CASCADE;
CREATE INDEX repos_by_check ON repos (check_due_at);

-- What these were asked for is done, so polling may only add what follows it.
UPDATE repos SET scope = scope || '{"catching_up": true, "first": null}'
WHERE id IN (SELECT repo_id FROM jobs WHERE stage = 'tip' AND state = 'done');

CREATE TABLE git_credentials (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    organisation_id integer UNIQUE, url text NOT NULL, username text NOT NULL, sealed bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations (tenant_id, id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX git_credentials_by_url ON git_credentials (tenant_id, url) WHERE organisation_id IS NULL;

CREATE TABLE webhooks (
    id text PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    organisation_id integer UNIQUE, repo_id integer UNIQUE, sealed bytea NOT NULL, delivered_at timestamptz,
    CHECK ((organisation_id IS NULL) <> (repo_id IS NULL)),
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);

-- These name repositories, or open the way to them, so a key that is limited by grants sees none.
CREATE POLICY granted ON organisations AS RESTRICTIVE USING (granted_repos() IS NULL);
CREATE POLICY granted ON git_credentials AS RESTRICTIVE USING (granted_repos() IS NULL);
CREATE POLICY granted ON webhooks AS RESTRICTIVE USING (granted_repos() IS NULL OR repo_id = ANY (granted_repos()));
"""

# The judge's answers are stored under digests, which do not say what repository they are about.
FORGETTING = """
CREATE FUNCTION forget_judge_answers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM judge_answers WHERE tenant_id IN (SELECT tenant_id FROM deleted);
    RETURN NULL;
END $$;
CREATE TRIGGER forget_judge_answers AFTER DELETE ON repos REFERENCING OLD TABLE AS deleted
    FOR EACH STATEMENT EXECUTE FUNCTION forget_judge_answers();
"""

TURNS = """
ALTER TABLE jobs ADD claimed_at timestamptz NOT NULL DEFAULT 'epoch';
CREATE INDEX jobs_by_turn ON jobs (tenant_id, lane, claimed_at);

DROP FUNCTION claim_job;
CREATE FUNCTION claim_job(in_pool text, in_lane text, new_lease uuid, lease_time interval, passed_over integer[])
RETURNS TABLE (tenant_id integer, repo_id integer, stage text, round integer, attempts integer)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    -- One claim at a time, so that two workers cannot each take a job in one repository's lane.
    SELECT pg_advisory_xact_lock(hashtext('gyrus claim'), hashtext(in_pool));
    WITH queued AS (
        SELECT job.tenant_id, job.repo_id, job.stage, job.lane, job.priority, job.due_at,
            -- A tip that keeps failing, or has been fetching for a minute, is not waited for.
            job.stage = 'tip' AND repos.tip IS NULL AND job.error IS NULL
                AND (job.lease_until <= now() OR job.claimed_at > now() - interval '1 minute') AS is_first_tip
        FROM jobs job JOIN repos ON repos.id = job.repo_id
        WHERE job.state = 'queued' AND job.due_at <= now() AND repos.pool = in_pool
            AND job.tenant_id <> ALL (passed_over)
    ), best_of_each_tenant AS (
        SELECT DISTINCT ON (job.tenant_id) job.tenant_id, job.repo_id, job.stage
        FROM queued job
        WHERE job.lane = in_lane
            AND (job.stage = 'tip' OR job.tenant_id NOT IN (SELECT tenant_id FROM queued WHERE is_first_tip))
            AND NOT EXISTS (
                SELECT FROM jobs busy
                WHERE busy.repo_id = job.repo_id AND busy.lane = job.lane AND busy.lease_until > now()
            )
        -- A push to a repository that is in use goes ahead of the rest of a new organisation.
        ORDER BY job.tenant_id, job.priority, job.is_first_tip, job.due_at
    ), next AS (
        SELECT best.repo_id, best.stage FROM best_of_each_tenant best
        ORDER BY (SELECT max(claimed_at) FROM jobs WHERE jobs.tenant_id = best.tenant_id AND jobs.lane = in_lane)
        LIMIT 1
    )
    UPDATE jobs SET lease = new_lease, lease_until = now() + lease_time, claimed_at = clock_timestamp(),
        attempts = jobs.attempts + 1
    FROM next
    WHERE (jobs.repo_id, jobs.stage) = (next.repo_id, next.stage) AND jobs.state = 'queued'
    RETURNING jobs.tenant_id, jobs.repo_id, jobs.stage, jobs.round, jobs.attempts;
END;

CREATE OR REPLACE FUNCTION resume_embedding(in_pool text, local_space text, usual_space text, restarted boolean)
RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE jobs SET state = 'queued', round = jobs.round + 1, attempts = 0, due_at = now(), done = 0, total = 0,
        error = NULL
    FROM repos
    WHERE repos.id = jobs.repo_id AND repos.pool = in_pool AND (repos.scope ->> 'embed')::boolean IS NOT false
        AND jobs.lane = 'vectors' AND jobs.state IN ('done', 'failed')
        AND (
            jobs.space <> CASE WHEN (repos.scope ->> 'local_only')::boolean THEN local_space ELSE usual_space END
            OR jobs.state = 'failed' AND (restarted OR jobs.due_at <= now())
        );
END;
"""

# Each crosses tenants to find work, and tells only whose it is.
CROSSINGS = """
CREATE FUNCTION claim_check(next_in interval, passed_over integer[]) RETURNS TABLE (tenant_id integer, repo_id integer)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE repos SET check_due_at = now() + next_in WHERE id = (
        SELECT id FROM repos
        WHERE check_due_at <= now() AND coalesce(upstream, 'active') = 'active' AND repos.tenant_id <> ALL (passed_over)
        ORDER BY check_due_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
    ) RETURNING repos.tenant_id, repos.id;
END;

CREATE FUNCTION claim_listing(new_lease uuid, lease_time interval, passed_over integer[])
RETURNS TABLE (tenant_id integer, organisation_id integer)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE organisations SET lease = new_lease, lease_until = now() + lease_time WHERE id = (
        SELECT id FROM organisations
        WHERE greatest(due_at, limited_until, lease_until) <= now() AND organisations.tenant_id <> ALL (passed_over)
        ORDER BY due_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
    ) RETURNING organisations.tenant_id, organisations.id;
END;

CREATE FUNCTION find_webhook(wanted text) RETURNS TABLE (tenant_id integer, sealed bytea)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT tenant_id, sealed FROM webhooks WHERE id = wanted;
END;

CREATE FUNCTION tenants_to_reseal(key_id bytea) RETURNS SETOF integer LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT tenant_id FROM git_credentials WHERE substr(sealed, 1, length(key_id)) <> key_id
    UNION SELECT tenant_id FROM webhooks WHERE substr(sealed, 1, length(key_id)) <> key_id;
END;

REVOKE ALL ON FUNCTION claim_job, claim_check, claim_listing, find_webhook, tenants_to_reseal FROM PUBLIC;
GRANT EXECUTE ON FUNCTION claim_job, claim_check, claim_listing, find_webhook, tenants_to_reseal TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(TABLES)
    for table in ("organisations", "git_credentials", "webhooks"):
        op.execute(f"""
            ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
            CREATE POLICY tenant ON {table} USING (tenant_id = (SELECT current_tenant()));
            GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO gyrus_service""")
    for statements in (FORGETTING, TURNS, CROSSINGS):
        op.execute(statements)
