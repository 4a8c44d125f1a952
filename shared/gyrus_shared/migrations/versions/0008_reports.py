"""Review reports, and the repositories whose pushes get one."""

from alembic import op

revision = "0008"
down_revision = "0007"

OF_REPO = "FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE"
OF_REPORT = """report_id text COLLATE "C" NOT NULL,
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports (tenant_id, repo_id, id) ON DELETE CASCADE"""

TABLES = {
    "reports": f"""
        id text COLLATE "C" PRIMARY KEY, range text NOT NULL, head text NOT NULL, pushed_ref text,
        basis text NOT NULL, gap text, warnings jsonb NOT NULL,
        models jsonb NOT NULL, thorough boolean NOT NULL, member_id integer, key_id integer,
        cap double precision NOT NULL, reserved double precision NOT NULL DEFAULT 0,
        cost double precision NOT NULL DEFAULT 0, calls integer NOT NULL DEFAULT 0,
        input_tokens bigint NOT NULL DEFAULT 0, output_tokens bigint NOT NULL DEFAULT 0,
        status text NOT NULL DEFAULT 'running', problem text, attempts integer NOT NULL DEFAULT 0,
        due_at timestamptz NOT NULL DEFAULT now(), claimed_at timestamptz NOT NULL DEFAULT 'epoch',
        lease uuid, lease_until timestamptz NOT NULL DEFAULT 'epoch',
        created_at timestamptz NOT NULL DEFAULT clock_timestamp(), finished_at timestamptz,
        UNIQUE (tenant_id, repo_id, id), {OF_REPO}""",
    "report_commits": f"""
        commit text COLLATE "C", position integer NOT NULL, parents text[] NOT NULL, author text NOT NULL,
        date timestamptz NOT NULL, message text NOT NULL,
        assessed boolean NOT NULL DEFAULT false, basis text, signals jsonb NOT NULL DEFAULT '[]',
        signal_risk double precision NOT NULL DEFAULT 0, signal_flag boolean NOT NULL DEFAULT false,
        risk double precision NOT NULL DEFAULT 0, flagged boolean NOT NULL DEFAULT false,
        verdict text NOT NULL DEFAULT 'unjudged', error text,
        unreconciled boolean NOT NULL DEFAULT false, attempts integer NOT NULL DEFAULT 0,
        summary text, reconcile_error text,
        PRIMARY KEY (report_id, commit), {OF_REPORT}""",
    "report_changes": f"""
        id text COLLATE "C", commit text COLLATE "C" NOT NULL, change text NOT NULL, file text NOT NULL,
        old_file text, symbol text NOT NULL, def_key text, line integer,
        diff text NOT NULL, diff_is_whole boolean NOT NULL, opaque boolean NOT NULL, digest text NOT NULL,
        signals jsonb NOT NULL, signal_risk double precision NOT NULL,
        step text NOT NULL, attempts integer NOT NULL DEFAULT 0, reruns integer NOT NULL DEFAULT 0,
        screening jsonb, ruling jsonb, risk double precision NOT NULL, verdict text NOT NULL DEFAULT 'unjudged',
        judged_by text, reason text, error text,
        PRIMARY KEY (report_id, id), {OF_REPORT}""",
    "report_exchanges": f"""
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, subject text COLLATE "C" NOT NULL, purpose text NOT NULL,
        key text COLLATE "C" NOT NULL, model text NOT NULL, shown jsonb NOT NULL, answer jsonb, error text,
        reused boolean NOT NULL DEFAULT false, created_at timestamptz NOT NULL DEFAULT now(), {OF_REPORT}""",
    "push_reviews": f"""
        terms jsonb NOT NULL, member_id integer, key_id integer, seen_round integer NOT NULL,
        PRIMARY KEY (repo_id), {OF_REPO}""",
    "pushed_commits": f"""
        commit text COLLATE "C", PRIMARY KEY (repo_id, commit), {OF_REPO}""",
}

INDEXES = """
CREATE INDEX reports_running ON reports (due_at) WHERE status = 'running';
CREATE INDEX reports_by_turn ON reports (tenant_id, claimed_at);
CREATE INDEX reports_by_age ON reports (tenant_id, created_at);
CREATE INDEX report_commits_reusable ON report_commits (repo_id, commit, basis);
CREATE INDEX report_changes_by_commit ON report_changes (report_id, commit);
CREATE INDEX report_exchanges_by_subject ON report_exchanges (repo_id, subject);
CREATE INDEX report_exchanges_by_report ON report_exchanges (report_id);
"""

CROSSINGS = """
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

REVOKE ALL ON FUNCTION claim_report, due_push_reviews FROM PUBLIC;
GRANT EXECUTE ON FUNCTION claim_report, due_push_reviews TO gyrus_service;
"""


def upgrade() -> None:
    for table, columns in TABLES.items():
        op.execute(f"""
            CREATE TABLE {table} (
                tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer NOT NULL, {columns}
            );
            ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
            CREATE POLICY tenant ON {table} USING (tenant_id = (SELECT current_tenant()));
            CREATE POLICY granted ON {table} AS RESTRICTIVE USING (coalesce(repo_id = ANY (granted_repos()), true));
            GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO gyrus_service""")
    op.execute(INDEXES)
    op.execute(CROSSINGS)
