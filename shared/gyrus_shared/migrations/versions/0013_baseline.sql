-- Tenants, members and keys
-- =========================

CREATE EXTENSION IF NOT EXISTS vector;

-- Roles belong to the whole server, so another database's migration may have made this one.
DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'gyrus_service') THEN
        CREATE ROLE gyrus_service NOLOGIN NOBYPASSRLS;
    END IF;
END $$;

-- Null outside a tenant's transaction, which then sees no row and can write none.
CREATE FUNCTION current_tenant() RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('gyrus.tenant', true), '')::integer;

-- Both are null in a tenant's background work, which sees every repository and every member's notes.
CREATE FUNCTION granted_repos() RETURNS integer[] LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('gyrus.repos', true), '')::integer[];
CREATE FUNCTION current_member() RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('gyrus.member', true), '')::integer;

-- `transaction` turns this into the GyrusError of that status.
CREATE FUNCTION refuse(status integer, detail text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE USING ERRCODE = 'GY' || status, MESSAGE = detail;
END $$;

CREATE TABLE tenants (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE, created_at timestamptz NOT NULL DEFAULT now(),
    monthly_cap double precision CHECK (monthly_cap >= 0), git_hosts text[], local_roots text[],
    requests_per_minute integer NOT NULL DEFAULT 120000, requests_per_day integer NOT NULL DEFAULT 20000000,
    max_repos integer NOT NULL DEFAULT 10000, max_keys integer NOT NULL DEFAULT 10000,
    audit_days integer NOT NULL DEFAULT 90, deleted_at timestamptz
);
CREATE POLICY tenant ON tenants USING (id = (SELECT current_tenant()));

CREATE TABLE members (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    removed_at timestamptz,
    UNIQUE (tenant_id, name),
    UNIQUE (tenant_id, id)
);

CREATE TABLE api_keys (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    digest bytea NOT NULL UNIQUE, label text NOT NULL, created_at timestamptz NOT NULL DEFAULT now(),
    monthly_cap double precision CHECK (monthly_cap >= 0),
    member_id integer NOT NULL, role text NOT NULL CHECK (role IN ('read', 'write', 'admin')),
    repo_ids integer[], expires_at timestamptz, revoked_at timestamptz, last_used_at timestamptz,
    prefix text, requests_per_minute integer, is_first boolean NOT NULL DEFAULT false,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX api_keys_by_member ON api_keys (tenant_id, member_id);

CREATE FUNCTION find_api_key(wanted bytea)
RETURNS TABLE (
    key_id integer, tenant_id integer, member_id integer, role text, repo_ids integer[], member text,
    key_per_minute integer, tenant_per_minute integer, tenant_per_day integer
)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT k.id, k.tenant_id, k.member_id, k.role, k.repo_ids, m.name,
        k.requests_per_minute, t.requests_per_minute, t.requests_per_day
    FROM api_keys k JOIN members m ON m.id = k.member_id JOIN tenants t ON t.id = k.tenant_id
    WHERE k.digest = wanted AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)
        AND m.removed_at IS NULL AND t.deleted_at IS NULL;
END;

CREATE TABLE sessions (
    digest bytea PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    key_id integer NOT NULL REFERENCES api_keys ON DELETE CASCADE,
    is_link boolean NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_by_key ON sessions (tenant_id, key_id);

-- Both give the digest of a key, which is then checked as a bearer's is.
CREATE FUNCTION find_session(wanted bytea) RETURNS bytea LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT k.digest FROM sessions s JOIN api_keys k ON k.id = s.key_id AND k.tenant_id = s.tenant_id
    WHERE s.digest = wanted AND NOT s.is_link AND s.expires_at > now();
END;

CREATE FUNCTION end_session(wanted bytea, link boolean) RETURNS bytea LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    WITH ended AS (DELETE FROM sessions WHERE digest = wanted AND is_link = link RETURNING *)
    SELECT k.digest FROM ended s JOIN api_keys k ON k.id = s.key_id AND k.tenant_id = s.tenant_id
    WHERE s.expires_at > now();
END;

-- `key_id` is no foreign key: what a key spent still counts once the key is gone.
CREATE TABLE usage (
    tenant_id integer DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    month date, key_id integer, role text, model text,
    calls bigint NOT NULL, input_tokens bigint NOT NULL, output_tokens bigint NOT NULL, cost double precision NOT NULL,
    PRIMARY KEY (tenant_id, month, key_id, role, model)
);

-- Entries hold names, not foreign keys: they outlive what they are about.
CREATE TABLE audit_entries (
    id bigint GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    at timestamptz NOT NULL DEFAULT now(), member text NOT NULL, key_id integer, grants integer[],
    action text NOT NULL, tool text, repos text[] NOT NULL DEFAULT '{}', asked jsonb NOT NULL DEFAULT '{}',
    status smallint NOT NULL, request_id text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX audit_entries_by_age ON audit_entries (tenant_id, at);
CREATE INDEX audit_entries_by_member ON audit_entries (tenant_id, member, id);
-- Any other entry may name a repository that the reader was not granted.
CREATE POLICY granted ON audit_entries AS RESTRICTIVE FOR SELECT
    USING (granted_repos() IS NULL OR grants <@ granted_repos() AND status < 400);


-- Organisations and repositories
-- ==============================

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

CREATE TABLE repos (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL,
    source text NOT NULL,
    pool text NOT NULL DEFAULT 'default',
    scope jsonb NOT NULL DEFAULT '{}',
    recipe text,
    default_branch text,
    tip text,
    generation integer NOT NULL DEFAULT 0,
    vector_generation integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    organisation_id integer, forge_id bigint, listed jsonb, upstream text,
    refs_digest text, fetched_at timestamptz, checked_at timestamptz, check_error text,
    check_due_at timestamptz NOT NULL DEFAULT now() + interval '1 minute', vocabulary_of text,
    UNIQUE (tenant_id, name),
    UNIQUE (tenant_id, id),
    UNIQUE (organisation_id, forge_id),
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX repos_by_check ON repos (check_due_at);
CREATE POLICY granted ON repos AS RESTRICTIVE USING (coalesce(id = ANY (granted_repos()), true));

-- A trigger, so that no way of adding a repository can miss it. It counts as the owner, whatever the key's grants.
CREATE FUNCTION check_repo_quota() RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT 1 FROM tenants WHERE id = current_tenant() FOR NO KEY UPDATE;
    SELECT refuse(409, 'This tenant is being deleted.') FROM tenants
    WHERE id = current_tenant() AND deleted_at IS NOT NULL;
    SELECT refuse(402, 'This tenant is at its quota of repositories, which is ' || max_repos
        || '. Remove one, or ask the operator for more.')
    FROM tenants
    WHERE id = current_tenant() AND max_repos < (SELECT count(*) FROM repos WHERE tenant_id = current_tenant());
END;
CREATE FUNCTION repo_added() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM check_repo_quota();
    RETURN NULL;
END $$;
CREATE TRIGGER quota AFTER INSERT ON repos FOR EACH ROW EXECUTE FUNCTION repo_added();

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

-- Each crosses tenants to find work, and tells only whose it is.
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


-- The index
-- =========

-- Keys compare as bytes ("C"): that is faster, and a hash prefix is then a range. The foreign key holds the tenant, so
-- that no row can hang from another tenant's repository.
CREATE TABLE jobs (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    stage text, lane text NOT NULL, priority smallint NOT NULL, state text NOT NULL DEFAULT 'queued',
    round integer NOT NULL DEFAULT 1, attempts integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now(), lease uuid, lease_until timestamptz NOT NULL DEFAULT 'epoch',
    done integer NOT NULL DEFAULT 0, total integer NOT NULL DEFAULT 0, error text, space text,
    claimed_at timestamptz NOT NULL DEFAULT 'epoch', request_id text, queued_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repo_id, stage),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE refs (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    name text COLLATE "C", commit text COLLATE "C" NOT NULL,
    PRIMARY KEY (repo_id, name),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE commits (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    hash text COLLATE "C", parents text[] COLLATE "C" NOT NULL, author text NOT NULL, email text NOT NULL,
    authored_at timestamptz NOT NULL, committed_at timestamptz NOT NULL, message text NOT NULL,
    rank bigint NOT NULL, mainline boolean NOT NULL, state text NOT NULL, headroom integer,
    PRIMARY KEY (repo_id, hash),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE manifests (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    commit text COLLATE "C", files jsonb NOT NULL,
    PRIMARY KEY (repo_id, commit),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE blobs (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    key text COLLATE "C", size bigint NOT NULL, language text, reason text, entropy double precision, layout bytea,
    PRIMARY KEY (repo_id, key),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE pieces (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    digest bytea, text text NOT NULL, symbol text NOT NULL, kind text NOT NULL, ordinal integer NOT NULL,
    condition text NOT NULL, depth smallint NOT NULL, head boolean NOT NULL,
    PRIMARY KEY (repo_id, digest),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE file_changes (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    commit text COLLATE "C", path text COLLATE "C", change text NOT NULL, blob text COLLATE "C", mode integer,
    old_path text COLLATE "C", old_blob text COLLATE "C", old_mode integer, own boolean NOT NULL,
    PRIMARY KEY (repo_id, commit, path),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE symbol_changes (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    commit text COLLATE "C", def_key text COLLATE "C", change text, edited boolean NOT NULL,
    path text COLLATE "C" NOT NULL, symbol text NOT NULL, kind text NOT NULL,
    blob text COLLATE "C", old_blob text COLLATE "C",
    old_key text COLLATE "C", old_path text COLLATE "C", old_symbol text,
    PRIMARY KEY (repo_id, commit, def_key, change),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE vectors (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    space text COLLATE "C", passage bytea, path text COLLATE "C" NOT NULL, def_key text COLLATE "C" NOT NULL,
    embedding halfvec NOT NULL, sketch bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (repo_id, space, passage),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE embedded_files (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    space text COLLATE "C", path text COLLATE "C", blob text COLLATE "C", whole boolean NOT NULL,
    PRIMARY KEY (repo_id, space, path, blob),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE vector_spaces (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer, space text COLLATE "C",
    hosted boolean NOT NULL, dimensions integer NOT NULL, centres bytea, gain double precision,
    tip text, completed_at timestamptz,
    PRIMARY KEY (repo_id, space),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE vocabulary (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    term text COLLATE "C", weight smallint NOT NULL,
    PRIMARY KEY (repo_id, term),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX vocabulary_by_term ON vocabulary (tenant_id, term);
CREATE POLICY granted ON vocabulary AS RESTRICTIVE USING (coalesce(repo_id = ANY (granted_repos()), true));
CREATE INDEX jobs_queued ON jobs (priority, due_at) WHERE state = 'queued';
CREATE INDEX commits_by_rank ON commits (repo_id, rank, hash);
CREATE INDEX commits_pending ON commits (repo_id, rank, hash) WHERE state = 'pending';
CREATE INDEX symbol_changes_by_key ON symbol_changes (repo_id, def_key);
CREATE INDEX symbol_changes_by_old_key ON symbol_changes (repo_id, old_key) WHERE old_key IS NOT NULL;
CREATE INDEX vectors_by_symbol ON vectors (repo_id, space, def_key);


-- Jobs
-- ====

CREATE INDEX jobs_by_turn ON jobs (tenant_id, lane, claimed_at);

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

CREATE FUNCTION resume_embedding(in_pool text, local_space text, usual_space text, restarted boolean)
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


-- The judge's cache
-- =================

CREATE TABLE judge_answers (
    tenant_id integer DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    digest bytea, source text COLLATE "C", answer text, created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, digest, source)
);
-- With the tenant first, look-ups would scan this index whenever the statistics lag behind a burst of rows.
CREATE INDEX judge_answers_by_age ON judge_answers (created_at, tenant_id);

-- Answers are stored under digests, which do not say what repository they are about.
CREATE FUNCTION forget_judge_answers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM judge_answers WHERE tenant_id IN (SELECT tenant_id FROM deleted);
    RETURN NULL;
END $$;
CREATE TRIGGER forget_judge_answers AFTER DELETE ON repos REFERENCING OLD TABLE AS deleted
    FOR EACH STATEMENT EXECUTE FUNCTION forget_judge_answers();


-- Reports
-- =======

CREATE TABLE reports (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer NOT NULL,
    id text COLLATE "C" PRIMARY KEY, range text NOT NULL, head text NOT NULL, pushed_ref text,
    basis text NOT NULL, gap text, warnings jsonb NOT NULL,
    models jsonb NOT NULL, thorough boolean NOT NULL, member_id integer, key_id integer,
    cap double precision NOT NULL, reserved double precision NOT NULL DEFAULT 0,
    cost double precision NOT NULL DEFAULT 0, calls integer NOT NULL DEFAULT 0,
    input_tokens bigint NOT NULL DEFAULT 0, output_tokens bigint NOT NULL DEFAULT 0,
    status text NOT NULL DEFAULT 'running', problem text, attempts integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now(), claimed_at timestamptz NOT NULL DEFAULT 'epoch',
    lease uuid, lease_until timestamptz NOT NULL DEFAULT 'epoch',
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(), finished_at timestamptz, request_id text,
    UNIQUE (tenant_id, repo_id, id),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE report_commits (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer NOT NULL,
    commit text COLLATE "C", position integer NOT NULL, parents text[] NOT NULL, author text NOT NULL,
    date timestamptz NOT NULL, message text NOT NULL,
    assessed boolean NOT NULL DEFAULT false, basis text, signals jsonb NOT NULL DEFAULT '[]',
    signal_risk double precision NOT NULL DEFAULT 0, signal_flag boolean NOT NULL DEFAULT false,
    risk double precision NOT NULL DEFAULT 0, flagged boolean NOT NULL DEFAULT false,
    verdict text NOT NULL DEFAULT 'unjudged', error text,
    unreconciled boolean NOT NULL DEFAULT false, attempts integer NOT NULL DEFAULT 0,
    summary text, reconcile_error text,
    PRIMARY KEY (report_id, commit),
    report_id text COLLATE "C" NOT NULL,
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports (tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE TABLE report_changes (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer NOT NULL,
    id text COLLATE "C", commit text COLLATE "C" NOT NULL, change text NOT NULL, file text NOT NULL,
    old_file text, symbol text NOT NULL, def_key text, line integer,
    diff text NOT NULL, diff_is_whole boolean NOT NULL, opaque boolean NOT NULL, digest text NOT NULL,
    signals jsonb NOT NULL, signal_risk double precision NOT NULL,
    step text NOT NULL, attempts integer NOT NULL DEFAULT 0, reruns integer NOT NULL DEFAULT 0,
    screening jsonb, ruling jsonb, risk double precision NOT NULL, verdict text NOT NULL DEFAULT 'unjudged',
    judged_by text, reason text, error text,
    PRIMARY KEY (report_id, id),
    report_id text COLLATE "C" NOT NULL,
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports (tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE TABLE report_exchanges (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, subject text COLLATE "C" NOT NULL, purpose text NOT NULL,
    key text COLLATE "C" NOT NULL, model text NOT NULL, shown jsonb NOT NULL, answer jsonb, error text,
    reused boolean NOT NULL DEFAULT false, created_at timestamptz NOT NULL DEFAULT now(),
    report_id text COLLATE "C" NOT NULL,
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports (tenant_id, repo_id, id) ON DELETE CASCADE
);
CREATE TABLE push_reviews (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer NOT NULL,
    terms jsonb NOT NULL, member_id integer, key_id integer, seen_round integer NOT NULL,
    PRIMARY KEY (repo_id),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE pushed_commits (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer NOT NULL,
    commit text COLLATE "C", PRIMARY KEY (repo_id, commit),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX reports_running ON reports (due_at) WHERE status = 'running';
CREATE INDEX reports_by_turn ON reports (tenant_id, claimed_at);
CREATE INDEX reports_by_age ON reports (tenant_id, created_at);
CREATE INDEX report_commits_reusable ON report_commits (repo_id, commit, basis);
CREATE INDEX report_changes_by_commit ON report_changes (report_id, commit);
CREATE INDEX report_exchanges_by_subject ON report_exchanges (repo_id, subject);
CREATE INDEX report_exchanges_by_report ON report_exchanges (report_id);

-- The tenant whose last turn is longest ago goes next. What a dead worker had reserved counts as spent.
CREATE FUNCTION claim_report(new_lease uuid, lease_time interval) RETURNS TABLE (tenant_id integer, id text)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE reports SET lease = new_lease, lease_until = now() + lease_time, claimed_at = clock_timestamp(),
        attempts = attempts + 1, cost = cost + reserved, reserved = 0
    WHERE id = (
        SELECT due.id FROM reports due
        WHERE due.status = 'running' AND due.due_at <= now() AND due.lease_until <= now()
        ORDER BY (SELECT max(theirs.claimed_at) FROM reports theirs WHERE theirs.tenant_id = due.tenant_id), due.due_at
        LIMIT 1 FOR NO KEY UPDATE OF due SKIP LOCKED
    )
    RETURNING reports.tenant_id, reports.id;
END;

-- Ingest asks for the history job each time that it has listed a repository's refs and commits.
CREATE FUNCTION due_push_reviews() RETURNS TABLE (tenant_id integer, repo_id integer)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT watched.tenant_id, watched.repo_id
    FROM push_reviews watched JOIN jobs ON jobs.repo_id = watched.repo_id AND jobs.stage = 'history'
    WHERE jobs.round <> watched.seen_round;
END;


-- Notes
-- =====

CREATE TABLE memory_states (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    version bigint NOT NULL DEFAULT 0, clock timestamptz,
    PRIMARY KEY (tenant_id)
);
CREATE TABLE memory_scopes (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    scope text COLLATE "C", active_at timestamptz NOT NULL, quick_at timestamptz NOT NULL,
    full_at timestamptz NOT NULL, merged_through bigint NOT NULL DEFAULT 0,
    lease_until timestamptz NOT NULL DEFAULT 'epoch',
    PRIMARY KEY (tenant_id, scope)
);
CREATE TABLE notes (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    id text COLLATE "C", arrival bigint GENERATED BY DEFAULT AS IDENTITY, version bigint NOT NULL,
    scope text COLLATE "C" NOT NULL,
    visibility text NOT NULL CHECK (visibility IN ('private', 'repository', 'tenant')),
    repo_id integer CHECK (repo_id IS NOT NULL OR visibility <> 'repository'), member_id integer,
    author text NOT NULL, source text NOT NULL, key text COLLATE "C", text text NOT NULL, tags text[] NOT NULL,
    created_at timestamptz NOT NULL, commit text COLLATE "C", anchored boolean NOT NULL, stale boolean NOT NULL,
    tier text NOT NULL, importance double precision NOT NULL, boost double precision NOT NULL,
    pinned boolean NOT NULL, uses integer NOT NULL, readers integer[] NOT NULL, used_at timestamptz NOT NULL,
    last_recall text, due_at timestamptz, archived_as text, replaced_by text COLLATE "C",
    corrects text COLLATE "C", is_merge boolean NOT NULL, kept_apart boolean NOT NULL, history jsonb NOT NULL,
    model text, embedding halfvec, words tsvector,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE SET NULL (member_id)
);
CREATE TABLE tombstones (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    id text COLLATE "C", version bigint NOT NULL, final boolean NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE TABLE anchors (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    note_id text COLLATE "C", def_key text COLLATE "C", repo_id integer NOT NULL,
    path text COLLATE "C" NOT NULL, symbol text NOT NULL, explicit boolean NOT NULL,
    versions jsonb NOT NULL, standing jsonb NOT NULL,
    PRIMARY KEY (tenant_id, note_id, def_key),
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE anchor_checks (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    repo_id integer PRIMARY KEY, state text NOT NULL,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE summaries (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    scope text COLLATE "C" NOT NULL, visibility text NOT NULL, repo_id integer, member_id integer,
    month date NOT NULL, notes integer NOT NULL, digest text NOT NULL, text text NOT NULL, writer text,
    UNIQUE NULLS NOT DISTINCT (tenant_id, scope, month, visibility, repo_id, member_id),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX notes_by_version ON notes (tenant_id, version);
CREATE INDEX notes_by_date ON notes (tenant_id, scope, created_at, id);
CREATE INDEX notes_by_repo ON notes (tenant_id, repo_id) WHERE repo_id IS NOT NULL;
CREATE INDEX notes_by_key ON notes (tenant_id, scope, key) WHERE key IS NOT NULL;
CREATE INDEX notes_by_successor ON notes (tenant_id, replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX notes_in_buffers ON notes (tenant_id, scope, member_id) WHERE tier IN ('working', 'episodic');
CREATE INDEX notes_due ON notes (tenant_id, scope, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX notes_unfinished ON notes (tenant_id, scope) WHERE model IS NULL OR NOT anchored;
CREATE INDEX notes_forgotten ON notes (tenant_id, scope, version) WHERE archived_as = 'forgotten';
CREATE INDEX tombstones_by_version ON tombstones (tenant_id, version);
CREATE INDEX anchors_by_key ON anchors (repo_id, def_key);

CREATE POLICY audience ON notes AS RESTRICTIVE USING (visibility = 'tenant' OR (
    coalesce(repo_id = ANY ((SELECT granted_repos())::integer[]), true)
    AND (visibility = 'repository'
        OR coalesce(member_id = (SELECT current_member()), (SELECT current_member()) IS NULL))
));
CREATE POLICY audience ON summaries AS RESTRICTIVE USING (visibility = 'tenant' OR (
    coalesce(repo_id = ANY ((SELECT granted_repos())::integer[]), true)
    AND (visibility = 'repository'
        OR coalesce(member_id = (SELECT current_member()), (SELECT current_member()) IS NULL))
));
CREATE POLICY granted ON anchor_checks AS RESTRICTIVE
    USING (coalesce(repo_id = ANY ((SELECT granted_repos())::integer[]), true));
CREATE POLICY granted ON anchors AS RESTRICTIVE
    USING (coalesce(repo_id = ANY ((SELECT granted_repos())::integer[]), true)
        AND (SELECT true FROM notes WHERE notes.tenant_id = anchors.tenant_id AND id = note_id));

-- Whoever changes notes first raises the tenant's version, and holds that row until the commit. Versions therefore
-- become visible in order, and "every row above the version that I last saw" misses nothing.
CREATE FUNCTION stamp_note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    SELECT version INTO NEW.version FROM memory_states WHERE tenant_id = NEW.tenant_id;
    IF TG_OP = 'INSERT' THEN  -- beside this trigger, a generated column would be worked out at every update
        NEW.words := to_tsvector('english', NEW.text);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON notes FOR EACH ROW EXECUTE FUNCTION stamp_note();

-- A trigger, because notes also go with their repository. When their tenant goes, nothing is left to tell.
CREATE FUNCTION bury_notes() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    WITH raised AS (
        UPDATE memory_states SET version = version + 1
        WHERE tenant_id IN (SELECT tenant_id FROM gone JOIN tenants ON tenants.id = gone.tenant_id)
        RETURNING tenant_id, version
    )
    INSERT INTO tombstones SELECT tenant_id, gone.id, raised.version, false FROM gone JOIN raised USING (tenant_id)
    ON CONFLICT (tenant_id, id) DO UPDATE SET version = excluded.version;
    RETURN NULL;
END $$;
CREATE TRIGGER bury AFTER DELETE ON notes REFERENCING OLD TABLE AS gone
    FOR EACH STATEMENT EXECUTE FUNCTION bury_notes();

CREATE FUNCTION claim_scope(quick_every interval, full_when_idle interval, full_every interval, lease_time interval)
RETURNS TABLE (tenant_id integer, scope text, is_full boolean)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE memory_scopes SET lease_until = now() + lease_time
    FROM (
        SELECT waiting.tenant_id, waiting.scope, due.is_full
        FROM memory_scopes waiting JOIN memory_states state USING (tenant_id),
            LATERAL (SELECT coalesce(state.clock, now()) AS moment) clock,
            LATERAL (
                SELECT full_at <= moment - full_every OR (full_at <= active_at AND active_at <= moment - full_when_idle)
            ) due (is_full)
        WHERE lease_until <= now() AND (due.is_full OR quick_at <= moment - quick_every)
        ORDER BY lease_until
        LIMIT 1
        FOR NO KEY UPDATE OF waiting SKIP LOCKED
    ) next
    WHERE (memory_scopes.tenant_id, memory_scopes.scope) = (next.tenant_id, next.scope)
    RETURNING next.tenant_id, next.scope, next.is_full;
END;


-- What is derived from notes
-- ==========================

CREATE TABLE mentions (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    note_id text COLLATE "C", entity text COLLATE "C", name text NOT NULL, kind text NOT NULL,
    scope text COLLATE "C" NOT NULL, written_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, note_id, entity),
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE relations (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    note_id text COLLATE "C", subject text COLLATE "C", relation text, object text COLLATE "C",
    subject_name text NOT NULL, object_name text NOT NULL,
    scope text COLLATE "C" NOT NULL, written_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, note_id, subject, relation, object),
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE specialists (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    id text COLLATE "C", scope text COLLATE "C" NOT NULL, visibility text NOT NULL, repo_id integer,
    member_id integer, name text NOT NULL DEFAULT '', triggers text[] NOT NULL DEFAULT '{}',
    words text[] NOT NULL DEFAULT '{}', model text, centroid bytea, revision integer NOT NULL DEFAULT 0,
    spawned_at timestamptz NOT NULL, woken_at timestamptz, wakes bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE placements (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    note_id text COLLATE "C", scope text COLLATE "C" NOT NULL, arrival bigint NOT NULL,
    specialist_id text COLLATE "C", released boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, note_id),
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, specialist_id) REFERENCES specialists (tenant_id, id)
        ON DELETE SET NULL (specialist_id)
);
CREATE INDEX mentions_by_entity ON mentions (tenant_id, scope, entity, written_at);
CREATE INDEX relations_by_subject ON relations (tenant_id, scope, subject, written_at);
CREATE INDEX relations_by_object ON relations (tenant_id, scope, object, written_at);
CREATE INDEX specialists_by_scope ON specialists (tenant_id, scope);
CREATE INDEX placements_by_specialist ON placements (tenant_id, specialist_id, arrival) WHERE specialist_id IS NOT NULL;
CREATE INDEX placements_loose ON placements (tenant_id, scope, arrival) WHERE specialist_id IS NULL;

CREATE POLICY audience ON specialists AS RESTRICTIVE USING (visibility = 'tenant' OR (
    coalesce(repo_id = ANY ((SELECT granted_repos())::integer[]), true)
    AND (visibility = 'repository'
        OR coalesce(member_id = (SELECT current_member()), (SELECT current_member()) IS NULL))
));
-- Background work sees every note, and is spared the look-up.
CREATE POLICY audience ON mentions AS RESTRICTIVE USING ((SELECT current_member() IS NULL AND granted_repos() IS NULL)
    OR (SELECT true FROM notes WHERE notes.tenant_id = mentions.tenant_id AND notes.id = note_id));
CREATE POLICY audience ON relations AS RESTRICTIVE USING ((SELECT current_member() IS NULL AND granted_repos() IS NULL)
    OR (SELECT true FROM notes WHERE notes.tenant_id = relations.tenant_id AND notes.id = note_id));
CREATE POLICY audience ON placements AS RESTRICTIVE USING ((SELECT current_member() IS NULL AND granted_repos() IS NULL)
    OR (SELECT true FROM notes WHERE notes.tenant_id = placements.tenant_id AND notes.id = note_id));

-- A specialist's name, triggers and centroid are made of its notes. When one of them is deleted or retired they go in
-- the same transaction, and the next consolidation learns them again from the rest.
CREATE FUNCTION unlearn() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE specialists SET name = '', triggers = '{}', words = '{}', centroid = NULL, revision = revision + 1
    WHERE tenant_id = OLD.tenant_id AND id = OLD.specialist_id AND centroid IS NOT NULL;
    RETURN NULL;
END $$;
CREATE TRIGGER unlearn AFTER DELETE ON placements
    FOR EACH ROW WHEN (OLD.specialist_id IS NOT NULL) EXECUTE FUNCTION unlearn();

CREATE FUNCTION unplace() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM placements WHERE tenant_id = NEW.tenant_id AND note_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER unplace AFTER UPDATE ON notes FOR EACH ROW
    WHEN (NEW.archived_as IN ('forgotten', 'superseded', 'merged') AND NEW.archived_as IS DISTINCT FROM OLD.archived_as)
    EXECUTE FUNCTION unplace();


-- The operator
-- ============

-- These belong to no tenant. The services have no privilege on them, and reach them only through the functions below.
CREATE TABLE operator_keys (
    name text PRIMARY KEY, digest bytea NOT NULL UNIQUE, created_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE operator_entries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, at timestamptz NOT NULL DEFAULT now(),
    member text NOT NULL, action text NOT NULL, asked jsonb NOT NULL, status smallint NOT NULL,
    request_id text NOT NULL
);
CREATE TABLE spent_first_keys (
    digest bytea PRIMARY KEY
);

-- Each checks the operator's key itself, and gives names and numbers only.
CREATE FUNCTION find_operator(wanted bytea) RETURNS text LANGUAGE sql STABLE SECURITY DEFINER
    RETURN (SELECT name FROM operator_keys WHERE digest = wanted);

CREATE FUNCTION require_operator(wanted bytea) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    SELECT refuse(401, 'This operator key is not valid here.') WHERE find_operator(wanted) IS NULL;
END;

CREATE FUNCTION operator_list_tenants(operator_key bytea)
RETURNS TABLE (
    name text, created_at timestamptz, deleted_at timestamptz, monthly_cap double precision, git_hosts text[],
    local_roots text[], requests_per_minute integer, requests_per_day integer, max_repos integer, max_keys integer,
    audit_days integer, repos bigint, members bigint, spent double precision
)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    SELECT t.name, t.created_at, t.deleted_at, t.monthly_cap, t.git_hosts, t.local_roots, t.requests_per_minute,
        t.requests_per_day, t.max_repos, t.max_keys, t.audit_days,
        (SELECT count(*) FROM repos WHERE tenant_id = t.id),
        (SELECT count(*) FROM members WHERE tenant_id = t.id AND removed_at IS NULL),
        (SELECT coalesce(sum(cost), 0) FROM usage WHERE tenant_id = t.id AND month = date_trunc('month', now())::date)
    FROM tenants t;
END;

CREATE FUNCTION operator_create_tenant(operator_key bytea, tenant text, admin text, key_digest bytea, key_prefix text)
RETURNS integer LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    WITH made AS (INSERT INTO tenants (name) VALUES (tenant) ON CONFLICT DO NOTHING RETURNING id),
        member AS (INSERT INTO members (tenant_id, name) SELECT id, admin FROM made RETURNING id, tenant_id)
    INSERT INTO api_keys (tenant_id, member_id, digest, prefix, label, role)
    SELECT tenant_id, id, key_digest, key_prefix, 'made with the tenant', 'admin' FROM member RETURNING id;
END;

CREATE FUNCTION operator_change_tenant(operator_key bytea, tenant text, changes jsonb)
RETURNS boolean LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    UPDATE tenants t
    SET (
        monthly_cap, git_hosts, local_roots, requests_per_minute, requests_per_day, max_repos, max_keys, audit_days
    ) = (
        SELECT monthly_cap, git_hosts, local_roots, requests_per_minute, requests_per_day, max_repos, max_keys,
            audit_days
        FROM jsonb_populate_record(t, changes)
    )
    WHERE name = tenant RETURNING true;
END;

CREATE FUNCTION operator_delete_tenant(operator_key bytea, tenant text) RETURNS integer LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    UPDATE tenants SET deleted_at = coalesce(deleted_at, now()) WHERE name = tenant RETURNING id;
END;

CREATE FUNCTION operator_list_repos(operator_key bytea) RETURNS TABLE (tenant text, repo text, pool text)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    SELECT t.name, r.name, r.pool FROM repos r JOIN tenants t ON t.id = r.tenant_id;
END;

CREATE FUNCTION operator_move_repo(operator_key bytea, tenant text, repo text, to_pool text)
RETURNS boolean LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    UPDATE repos SET pool = to_pool WHERE name = repo AND tenant_id = (SELECT id FROM tenants WHERE name = tenant)
    RETURNING true;
END;

-- What is done to a tenant goes into that tenant's log too.
CREATE FUNCTION operator_record(operator_key bytea, tenant text, did text, fields jsonb, code integer, request text)
RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    INSERT INTO operator_entries (member, action, asked, status, request_id)
    VALUES ('operator ' || find_operator(operator_key), did, fields, code, request);
    INSERT INTO audit_entries (tenant_id, member, action, asked, status, request_id)
    SELECT id, 'operator ' || find_operator(operator_key), did, fields, code, request FROM tenants WHERE name = tenant;
END;

CREATE FUNCTION operator_list_entries(operator_key bytea) RETURNS SETOF operator_entries LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    SELECT * FROM operator_entries;
END;

-- These need no key, because they only finish what an operator has decided.
CREATE FUNCTION deleted_tenants() RETURNS SETOF integer LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT id FROM tenants WHERE deleted_at IS NOT NULL;
END;

CREATE FUNCTION drop_deleted_tenant(tenant integer) RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    INSERT INTO spent_first_keys
    SELECT digest FROM api_keys WHERE is_first AND tenant_id = tenant AND tenant IN (SELECT deleted_tenants())
    ON CONFLICT DO NOTHING;
    DELETE FROM tenants WHERE id = tenant AND deleted_at IS NOT NULL;
END;

CREATE FUNCTION prune_audit_log() RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    DELETE FROM operator_entries WHERE at < now() - interval '400 days';
    DELETE FROM audit_entries WHERE (tenant_id, id) IN (
        SELECT t.id, expired.id FROM tenants t, LATERAL (
            SELECT id FROM audit_entries WHERE tenant_id = t.id AND at < now() - make_interval(days => t.audit_days)
            ORDER BY at LIMIT 50000
        ) expired
    );
END;
