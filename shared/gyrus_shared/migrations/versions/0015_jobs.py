"""Polls, listings, reports and consolidations become rows of `jobs`, with one function that claims them."""

from alembic import op

from gyrus_shared.migrations.privileges import allow_crossing

revision = "0015"
down_revision = "0014"

TABLE = """
DROP FUNCTION claim_job, claim_check, claim_listing, claim_report, claim_scope, due_push_reviews;

ALTER TABLE jobs RENAME stage TO kind;
ALTER TABLE jobs DROP CONSTRAINT jobs_pkey;
ALTER TABLE jobs ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, ADD key text NOT NULL DEFAULT '',
    ADD finished_at timestamptz, ALTER repo_id DROP NOT NULL, ALTER due_at DROP NOT NULL,
    ADD UNIQUE NULLS NOT DISTINCT (tenant_id, repo_id, kind, key),
    ADD FOREIGN KEY (tenant_id) REFERENCES tenants ON DELETE CASCADE;
DROP INDEX jobs_queued;
CREATE INDEX jobs_due ON jobs (lane, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_queued_tips ON jobs (tenant_id) WHERE kind = 'tip' AND state = 'queued';
"""

CARRY_OVER = """
-- A job now runs whenever it has a due time. Of those that are not queued, only failed embedding keeps one.
UPDATE jobs SET finished_at = claimed_at, due_at = CASE WHEN state = 'failed' AND lane = 'vectors' THEN due_at END
WHERE state <> 'queued';

INSERT INTO jobs (tenant_id, repo_id, kind, lane, priority, state, due_at)
SELECT tenant_id, id, 'poll', 'polls', 1, 'done', check_due_at FROM repos WHERE source NOT LIKE '/%';

INSERT INTO jobs (tenant_id, kind, lane, priority, state, due_at)
SELECT tenant_id, 'poll_folders', 'polls', 0, 'done', min(check_due_at) FROM repos WHERE source LIKE '/%' GROUP BY 1;

INSERT INTO jobs (tenant_id, kind, key, lane, priority, state, due_at)
SELECT tenant_id, 'listing', id::text, 'listings', 0,
    CASE WHEN round > listed_round OR lease IS NOT NULL THEN 'queued' ELSE 'done' END, greatest(due_at, limited_until)
FROM organisations;

INSERT INTO jobs (tenant_id, repo_id, kind, key, lane, priority, due_at, request_id)
SELECT tenant_id, repo_id, 'report', id, 'review', 0, due_at, request_id FROM reports WHERE status = 'running';
UPDATE reports SET cost = cost + reserved, reserved = 0 WHERE status <> 'running' AND reserved > 0;

INSERT INTO jobs (tenant_id, repo_id, kind, lane, priority)
SELECT tenant_id, repo_id, 'push_review', 'review', 0 FROM push_reviews;

DROP INDEX repos_by_check;
ALTER TABLE organisations DROP round, DROP listed_round, DROP due_at, DROP lease, DROP lease_until;
ALTER TABLE reports DROP attempts, DROP due_at, DROP claimed_at, DROP lease, DROP lease_until, DROP request_id;
ALTER TABLE push_reviews DROP seen_round;
ALTER TABLE memory_scopes DROP lease_until;
"""

TRIGGERS = """
CREATE OR REPLACE FUNCTION note_queued() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.queued_at = now();
    NEW.due_at = coalesce(NEW.due_at, now());
    RETURN NEW;
END $$;

-- Postgres delivers it at the commit, once however many jobs the transaction asked for.
CREATE FUNCTION announce_job() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('gyrus_jobs', NEW.lane);
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT OR UPDATE ON jobs
    FOR EACH ROW WHEN (NEW.due_at <= now() AND NEW.lease IS NULL) EXECUTE FUNCTION announce_job();
"""

# Each crosses tenants to find work, and tells only whose it is. A null pool stands for every job of the lane.
CLAIMS = """
CREATE FUNCTION claim_job(in_lane text, in_pool text, new_lease uuid, lease_time interval, passed_over integer[])
RETURNS TABLE (
    id bigint, tenant_id integer, kind text, optional_repo_id integer, key text, round integer, attempts integer,
    error text, request_id text, waited interval, lease uuid
)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    -- One claim at a time, so that two workers cannot each take one of a repository's jobs.
    SELECT pg_advisory_xact_lock(hashtext('gyrus claim'), hashtext(in_lane));
    WITH due AS MATERIALIZED (
        SELECT job.id, job.tenant_id, job.kind = 'tip' AND repos.tip IS NULL AS is_first_tip
        FROM jobs job LEFT JOIN repos ON repos.id = job.repo_id
        WHERE job.lane = in_lane AND job.due_at <= now() AND job.lease_until <= now()
            AND (in_pool IS NULL OR repos.pool = in_pool) AND job.tenant_id <> ALL (passed_over)
            -- A repository's jobs that have no key run one at a time in a lane.
            AND (job.key <> '' OR NOT EXISTS (
                SELECT FROM jobs busy
                WHERE (busy.tenant_id, busy.repo_id, busy.lane, busy.key) = (job.tenant_id, job.repo_id, job.lane, '')
                    AND busy.lease_until > now()
            ))
    ), owners AS MATERIALIZED (
        SELECT waiting.tenant_id,
            (SELECT max(claimed_at) FROM jobs WHERE (tenant_id, lane) = (waiting.tenant_id, in_lane)) served_at,
            -- A first tip that keeps failing, or has been fetching for a minute, is not waited for.
            EXISTS (
                SELECT FROM jobs tip JOIN repos ON repos.id = tip.repo_id
                WHERE tip.tenant_id = waiting.tenant_id AND tip.kind = 'tip' AND tip.state = 'queued'
                    AND repos.tip IS NULL AND repos.pool = in_pool AND tip.due_at <= now() AND tip.error IS NULL
                    AND (tip.lease_until <= now() OR tip.claimed_at > now() - interval '1 minute')
            ) awaits_first_tips
        FROM (SELECT DISTINCT due.tenant_id FROM due) waiting
    ), next AS (
        SELECT job.id, job.tenant_id, job.repo_id, job.key
        FROM due JOIN owners USING (tenant_id) JOIN jobs job ON job.id = due.id
        WHERE job.due_at <= now() AND job.lease_until <= now() AND (job.priority = 0 OR NOT owners.awaits_first_tips)
        -- A push to a repository that is in use goes ahead of the rest of a new organisation.
        ORDER BY owners.served_at, job.priority, due.is_first_tip, job.due_at, job.id
        LIMIT 1 FOR NO KEY UPDATE OF job SKIP LOCKED
    ), displaced AS (
        -- A stalled worker, whose lease on another of the repository's jobs has run out, must not commit beside us.
        UPDATE jobs SET lease = NULL, lease_until = 'epoch' FROM next
        WHERE (jobs.tenant_id, jobs.repo_id, jobs.lane, jobs.key) = (next.tenant_id, next.repo_id, in_lane, '')
            AND next.key = '' AND jobs.id <> next.id AND jobs.lease IS NOT NULL
    )
    UPDATE jobs SET state = 'queued', lease = new_lease, lease_until = clock_timestamp() + lease_time,
        claimed_at = clock_timestamp(), attempts = CASE WHEN jobs.state = 'queued' THEN jobs.attempts + 1 ELSE 1 END
    FROM next WHERE jobs.id = next.id
    RETURNING jobs.id, jobs.tenant_id, jobs.kind, jobs.repo_id, jobs.key, jobs.round, jobs.attempts, jobs.error,
        jobs.request_id, jobs.claimed_at - jobs.due_at, jobs.lease;
END;

CREATE FUNCTION due_lanes(lanes text[], pools text[]) RETURNS text[] LANGUAGE sql STABLE SECURITY DEFINER
RETURN ARRAY(
    SELECT wanted.lane FROM unnest(lanes, pools) wanted (lane, pool), LATERAL (
        SELECT FROM jobs job
        WHERE job.lane = wanted.lane AND job.due_at <= now() AND job.lease_until <= now()
            AND (wanted.pool IS NULL OR wanted.pool = (SELECT repos.pool FROM repos WHERE repos.id = job.repo_id))
        ORDER BY job.due_at LIMIT 1
    ) found
);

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
            OR jobs.state = 'failed' AND restarted
        );
END;
"""

CONSOLIDATION = """
-- It runs as its caller, so a service sees one tenant's scopes and the next function sees all.
CREATE FUNCTION due_scopes(quick_every interval, full_when_idle interval, full_every interval)
RETURNS TABLE (tenant_id integer, scope text, is_full boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT scopes.tenant_id, scopes.scope, due.is_full
    FROM memory_scopes scopes JOIN memory_states state USING (tenant_id),
        LATERAL (SELECT coalesce(state.clock, now()) AS moment) clock,
        LATERAL (
            SELECT full_at <= moment - full_every OR (full_at <= active_at AND active_at <= moment - full_when_idle)
        ) due (is_full)
    WHERE due.is_full OR quick_at <= moment - quick_every;
END;

CREATE FUNCTION enqueue_consolidations(quick_every interval, full_when_idle interval, full_every interval)
RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    INSERT INTO jobs (tenant_id, kind, key, lane, priority)
    SELECT due.tenant_id, 'consolidation', due.scope, 'memory', 0
    FROM due_scopes(quick_every, full_when_idle, full_every) due
    ON CONFLICT (tenant_id, repo_id, kind, key) DO UPDATE SET state = 'queued' WHERE jobs.state <> 'queued';
END;

"""


def upgrade() -> None:
    for statements in (TABLE, CARRY_OVER, TRIGGERS, CLAIMS, CONSOLIDATION):
        op.execute(statements)
    allow_crossing("claim_job", "due_lanes", "enqueue_consolidations")
