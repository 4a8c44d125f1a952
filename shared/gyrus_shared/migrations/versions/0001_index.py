"""Tenants, keys, repositories, jobs and the index."""

from alembic import op

revision = "0001"
down_revision = None

FOUNDATION = """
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

CREATE TABLE tenants (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE tenants ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON tenants USING (id = (SELECT current_tenant()));
GRANT SELECT ON tenants TO gyrus_service;

CREATE TABLE api_keys (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    digest bytea NOT NULL UNIQUE,
    label text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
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
    UNIQUE (tenant_id, name),
    UNIQUE (tenant_id, id)
);
"""

# Keys compare as bytes ("C"): that is faster, and a hash prefix is then a range.
REPO_TABLES = {
    "jobs": """
        stage text, lane text NOT NULL, priority smallint NOT NULL, state text NOT NULL DEFAULT 'queued',
        round integer NOT NULL DEFAULT 1, attempts integer NOT NULL DEFAULT 0,
        due_at timestamptz NOT NULL DEFAULT now(), lease uuid, lease_until timestamptz NOT NULL DEFAULT 'epoch',
        done integer NOT NULL DEFAULT 0, total integer NOT NULL DEFAULT 0, error text,
        PRIMARY KEY (repo_id, stage)""",
    "refs": """
        name text COLLATE "C", commit text COLLATE "C" NOT NULL,
        PRIMARY KEY (repo_id, name)""",
    "commits": """
        hash text COLLATE "C", parents text[] COLLATE "C" NOT NULL, author text NOT NULL, email text NOT NULL,
        authored_at timestamptz NOT NULL, committed_at timestamptz NOT NULL, message text NOT NULL,
        rank bigint NOT NULL, mainline boolean NOT NULL, state text NOT NULL, headroom integer,
        PRIMARY KEY (repo_id, hash)""",
    "manifests": """
        commit text COLLATE "C", files jsonb NOT NULL,
        PRIMARY KEY (repo_id, commit)""",
    "blobs": """
        key text COLLATE "C", size bigint NOT NULL, language text, reason text, entropy double precision, layout bytea,
        PRIMARY KEY (repo_id, key)""",
    "pieces": """
        digest bytea, text text NOT NULL, symbol text NOT NULL, kind text NOT NULL, ordinal integer NOT NULL,
        condition text NOT NULL, depth smallint NOT NULL, head boolean NOT NULL,
        PRIMARY KEY (repo_id, digest)""",
    "file_changes": """
        commit text COLLATE "C", path text COLLATE "C", change text NOT NULL, blob text COLLATE "C", mode integer,
        old_path text COLLATE "C", old_blob text COLLATE "C", old_mode integer, own boolean NOT NULL,
        PRIMARY KEY (repo_id, commit, path)""",
    "symbol_changes": """
        commit text COLLATE "C", def_key text COLLATE "C", change text, edited boolean NOT NULL,
        path text COLLATE "C" NOT NULL, symbol text NOT NULL, kind text NOT NULL,
        blob text COLLATE "C", old_blob text COLLATE "C",
        old_key text COLLATE "C", old_path text COLLATE "C", old_symbol text,
        PRIMARY KEY (repo_id, commit, def_key, change)""",
    "vectors": """
        space text COLLATE "C", passage bytea, path text COLLATE "C" NOT NULL, def_key text COLLATE "C" NOT NULL,
        part integer NOT NULL, rank bigint NOT NULL, embedding halfvec NOT NULL,
        PRIMARY KEY (repo_id, space, passage)""",
    "embedded_files": """
        space text COLLATE "C", path text COLLATE "C", blob text COLLATE "C", whole boolean NOT NULL,
        PRIMARY KEY (repo_id, space, path, blob)""",
}

INDEXES = """
CREATE INDEX jobs_queued ON jobs (priority, due_at) WHERE state = 'queued';
CREATE INDEX commits_by_rank ON commits (repo_id, rank, hash);
CREATE INDEX commits_pending ON commits (repo_id, rank, hash) WHERE state = 'pending';
CREATE INDEX symbol_changes_by_key ON symbol_changes (repo_id, def_key);
CREATE INDEX symbol_changes_by_old_key ON symbol_changes (repo_id, old_key) WHERE old_key IS NOT NULL;
CREATE INDEX vectors_by_symbol ON vectors (repo_id, space, def_key);
"""

# The only two ways across tenants. They run as the owner, whom the policies do not bind.
CROSSINGS = """
CREATE FUNCTION find_api_key(wanted bytea) RETURNS TABLE (key_id integer, tenant_id integer)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT id, tenant_id FROM api_keys WHERE digest = wanted;
END;

CREATE FUNCTION claim_job(in_pool text, in_lane text, new_lease uuid, lease_time interval)
RETURNS TABLE (tenant_id integer, repo_id integer, stage text, round integer, attempts integer)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    -- One claim at a time, so that two workers cannot each take a job in one repository's lane.
    SELECT pg_advisory_xact_lock(hashtext('gyrus claim'), hashtext(in_pool));
    UPDATE jobs SET lease = new_lease, lease_until = now() + lease_time, attempts = jobs.attempts + 1
    FROM (
        SELECT job.repo_id, job.stage
        FROM jobs job JOIN repos ON repos.id = job.repo_id
        WHERE job.state = 'queued' AND job.due_at <= now() AND job.lane = in_lane AND repos.pool = in_pool
            AND NOT EXISTS (
                SELECT FROM jobs busy
                WHERE busy.repo_id = job.repo_id AND busy.lane = job.lane AND busy.lease_until > now()
            )
        ORDER BY job.priority, job.due_at
        LIMIT 1
    ) next
    WHERE (jobs.repo_id, jobs.stage) = (next.repo_id, next.stage)
    RETURNING jobs.tenant_id, jobs.repo_id, jobs.stage, jobs.round, jobs.attempts;
END;

REVOKE ALL ON FUNCTION find_api_key, claim_job FROM PUBLIC;
GRANT EXECUTE ON FUNCTION find_api_key, claim_job TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(FOUNDATION)
    for table, columns in REPO_TABLES.items():
        # The foreign key holds the tenant, so that no row can hang from another tenant's repository.
        op.execute(f"""
            CREATE TABLE {table} (
                tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer, {columns},
                FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
            )""")
    for table in ("api_keys", "repos", *REPO_TABLES):
        op.execute(f"""
            ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
            CREATE POLICY tenant ON {table} USING (tenant_id = (SELECT current_tenant()));
            GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO gyrus_service""")
    op.execute(INDEXES)
    op.execute(CROSSINGS)
