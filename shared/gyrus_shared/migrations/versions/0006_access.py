"""Members and what each key may do, quotas, the audit log, and the operator."""

from alembic import op

revision = "0006"
down_revision = "0005"

TENANTS = """
ALTER TABLE tenants ADD git_hosts text[], ADD local_roots text[],
    ADD requests_per_minute integer NOT NULL DEFAULT 120000, ADD requests_per_day integer NOT NULL DEFAULT 20000000,
    ADD max_repos integer NOT NULL DEFAULT 10000, ADD max_keys integer NOT NULL DEFAULT 10000,
    ADD audit_days integer NOT NULL DEFAULT 90, ADD deleted_at timestamptz;

-- `transaction` turns this into the GyrusError of that status.
CREATE FUNCTION refuse(status integer, detail text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE USING ERRCODE = 'GY' || status, MESSAGE = detail;
END $$;
"""

MEMBERS = """
CREATE TABLE members (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    removed_at timestamptz,
    UNIQUE (tenant_id, name),
    UNIQUE (tenant_id, id)
);
ALTER TABLE members ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON members USING (tenant_id = (SELECT current_tenant()));
GRANT SELECT, INSERT, UPDATE, DELETE ON members TO gyrus_service;
"""

# The keys that exist could do everything, and still can.
KEYS = """
ALTER TABLE api_keys ADD member_id integer, ADD role text CHECK (role IN ('read', 'write', 'admin')),
    ADD repo_ids integer[], ADD expires_at timestamptz, ADD revoked_at timestamptz, ADD last_used_at timestamptz,
    ADD prefix text, ADD requests_per_minute integer, ADD is_first boolean NOT NULL DEFAULT false,
    ADD FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE;
INSERT INTO members (tenant_id, name) SELECT DISTINCT tenant_id, 'owner' FROM api_keys;
UPDATE api_keys SET role = 'admin', member_id = members.id FROM members WHERE members.tenant_id = api_keys.tenant_id;
UPDATE api_keys SET is_first = true WHERE label = 'first' AND tenant_id = (SELECT id FROM tenants WHERE name = 'local');
ALTER TABLE api_keys ALTER member_id SET NOT NULL, ALTER role SET NOT NULL;
CREATE INDEX api_keys_by_member ON api_keys (tenant_id, member_id);

DROP FUNCTION find_api_key;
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
"""

# Both are null in a tenant's background work, which sees every repository and every member's notes.
GRANTS = """
CREATE FUNCTION granted_repos() RETURNS integer[] LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('gyrus.repos', true), '')::integer[];
CREATE FUNCTION current_member() RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('gyrus.member', true), '')::integer;

CREATE POLICY granted ON repos AS RESTRICTIVE USING (coalesce(id = ANY (granted_repos()), true));
"""

# A trigger, so that no way of adding a repository can miss it. It counts as the owner, whatever the key's grants.
REPO_QUOTA = """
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
"""

# Entries hold names, not foreign keys: they outlive what they are about.
AUDIT = """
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
ALTER TABLE audit_entries ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON audit_entries USING (tenant_id = (SELECT current_tenant()));
-- Any other entry may name a repository that the reader was not granted.
CREATE POLICY granted ON audit_entries AS RESTRICTIVE FOR SELECT
    USING (granted_repos() IS NULL OR grants <@ granted_repos() AND status < 400);
GRANT SELECT, INSERT ON audit_entries TO gyrus_service;
"""

# These belong to no tenant. The services have no privilege on them, and reach them only through the functions below.
SERVER_TABLES = {
    "operator_keys": """
        name text PRIMARY KEY, digest bytea NOT NULL UNIQUE, created_at timestamptz NOT NULL DEFAULT now()""",
    "operator_entries": """
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, at timestamptz NOT NULL DEFAULT now(),
        member text NOT NULL, action text NOT NULL, asked jsonb NOT NULL, status smallint NOT NULL,
        request_id text NOT NULL""",
    "spent_first_keys": "digest bytea PRIMARY KEY",
}

# Each checks the operator's key itself, and gives names and numbers only.
OPERATOR = """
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
"""

# These need no key, because they only finish what an operator has decided.
UPKEEP = """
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
"""

CROSSINGS = """find_api_key, check_repo_quota, find_operator, operator_list_tenants, operator_create_tenant,
    operator_change_tenant, operator_delete_tenant, operator_list_repos, operator_move_repo, operator_record,
    operator_list_entries, deleted_tenants, drop_deleted_tenant, prune_audit_log"""


def upgrade() -> None:
    for statements in (TENANTS, MEMBERS, KEYS, GRANTS, REPO_QUOTA, AUDIT):
        op.execute(statements)
    for table, columns in SERVER_TABLES.items():
        op.execute(f"CREATE TABLE {table} ({columns}); ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
    op.execute(OPERATOR)
    op.execute(UPKEEP)
    op.execute(
        f"REVOKE ALL ON FUNCTION {CROSSINGS} FROM PUBLIC; GRANT EXECUTE ON FUNCTION {CROSSINGS} TO gyrus_service"
    )
