"""Identities, whom a tenant admits, and the tokens that Gyrus issues to OAuth clients."""

from alembic import op

from gyrus_shared.migrations.privileges import allow_crossing, isolate

revision = "0026"
down_revision = "0025"

COLUMNS = """
ALTER TABLE tenants ADD domains text[] NOT NULL DEFAULT '{}', ADD groups text[] NOT NULL DEFAULT '{}';
ALTER TABLE api_keys ADD confirmed_until timestamptz;
CREATE UNIQUE INDEX api_keys_for_sign_in ON api_keys (member_id) WHERE confirmed_until IS NOT NULL;
"""

TABLES = {
    "admissions": """
        id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        kind text NOT NULL CHECK (kind IN ('domain', 'group')), value text NOT NULL,
        role text NOT NULL CHECK (role IN ('read', 'write', 'admin')), repo_ids integer[],
        UNIQUE (kind, value, tenant_id)""",
    "identities": """
        id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, member_id integer NOT NULL,
        issuer text NOT NULL, subject text NOT NULL, name text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(), domain text, groups text[] NOT NULL DEFAULT '{}',
        confirmed_until timestamptz, sealed bytea, check_at timestamptz,
        UNIQUE (tenant_id, issuer, subject), UNIQUE (tenant_id, member_id, issuer),
        FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE""",
    "authorizations": """
        id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        key_id integer NOT NULL REFERENCES api_keys ON DELETE CASCADE,
        client_id text NOT NULL, client_name text NOT NULL, audience text NOT NULL, role text NOT NULL,
        redirect_uri text, code_challenge text,
        created_at timestamptz NOT NULL DEFAULT now(), renewed_at timestamptz NOT NULL DEFAULT now(),
        UNIQUE (tenant_id, id)""",
    "tokens": """
        digest bytea PRIMARY KEY, authorization_id integer NOT NULL, kind text NOT NULL, role text NOT NULL,
        expires_at timestamptz NOT NULL, is_spent boolean NOT NULL DEFAULT false,
        FOREIGN KEY (tenant_id, authorization_id) REFERENCES authorizations (tenant_id, id) ON DELETE CASCADE""",
}

TABLE = """
CREATE TABLE {table} (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE, {columns}
);
"""

INDEXES = """
CREATE UNIQUE INDEX identities_for_sign_in ON identities (member_id) WHERE confirmed_until IS NOT NULL;
CREATE INDEX identities_to_check ON identities (check_at) WHERE check_at IS NOT NULL;
CREATE INDEX authorizations_by_key ON authorizations (tenant_id, key_id);
CREATE INDEX tokens_by_authorization ON tokens (tenant_id, authorization_id);
"""

RIGHTS = """
CREATE FUNCTION lesser_role(one text, other text) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN 'read' IN (one, other) THEN 'read' WHEN 'write' IN (one, other) THEN 'write' ELSE one END;

-- What a key may do now: no more than its member's sign-in key, if there is one. No row if it may do nothing.
CREATE FUNCTION key_rights(wanted integer) RETURNS TABLE (role text, repo_ids integer[]) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT lesser_role(k.role, s.role),
        CASE WHEN s.repo_ids IS NULL OR s.id = k.id THEN k.repo_ids WHEN k.repo_ids IS NULL THEN s.repo_ids
            ELSE ARRAY(SELECT unnest(k.repo_ids) INTERSECT SELECT unnest(s.repo_ids) ORDER BY 1) END
    FROM api_keys k LEFT JOIN api_keys s ON s.member_id = k.member_id AND s.confirmed_until IS NOT NULL
    WHERE k.id = wanted AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)
        AND s.revoked_at IS NULL AND coalesce(s.confirmed_until > now(), true);
END;

-- Of a key or an access token. Every request calls it, and PL/pgSQL keeps a plan where SQL would make one each time.
DROP FUNCTION find_api_key;
CREATE FUNCTION find_api_key(wanted bytea)
RETURNS TABLE (
    key_id integer, tenant_id integer, member_id integer, role text, repo_ids integer[], member text,
    key_per_minute integer, tenant_per_minute integer, tenant_per_day integer,
    key_role text, is_signed_in boolean, audience text
)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT k.id, k.tenant_id, k.member_id, lesser_role(rights.role, bearer.role),
        CASE WHEN rights.repo_ids IS NOT NULL THEN rights.repo_ids || ARRAY(
            SELECT r.id FROM removed_repos r WHERE r.tenant_id = k.tenant_id AND r.shared_with && rights.repo_ids
        ) END,
        m.name, k.requests_per_minute, t.requests_per_minute, t.requests_per_day,
        rights.role, k.confirmed_until IS NOT NULL, bearer.audience
    FROM (
        SELECT id, NULL::text AS role, NULL::text AS audience FROM api_keys WHERE digest = wanted
        UNION ALL
        SELECT a.key_id, token.role, a.audience FROM tokens token JOIN authorizations a ON a.id = token.authorization_id
        WHERE token.digest = wanted AND token.kind = 'access' AND token.expires_at > now()
        LIMIT 1
    ) bearer
    JOIN api_keys k ON k.id = bearer.id JOIN members m ON m.id = k.member_id JOIN tenants t ON t.id = k.tenant_id,
    key_rights(k.id) rights
    WHERE m.removed_at IS NULL AND t.deleted_at IS NULL;
END $$;
"""

# Each says only which tenant to open a transaction in.
FINDING = """
CREATE FUNCTION admitting_tenants(domain text, memberships text[]) RETURNS SETOF integer
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT DISTINCT t.id FROM admissions a JOIN tenants t ON t.id = a.tenant_id
    WHERE t.deleted_at IS NULL
        AND (a.kind = 'domain' AND a.value = domain OR a.kind = 'group' AND a.value = ANY (memberships));
END;

CREATE FUNCTION token_tenant(wanted bytea) RETURNS integer LANGUAGE sql STABLE SECURITY DEFINER
    RETURN (SELECT tenant_id FROM tokens WHERE digest = wanted);

CREATE FUNCTION claim_identity_check(provider text, retry interval) RETURNS TABLE (tenant_id integer, id integer)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    UPDATE identities SET check_at = now() + retry WHERE id = (
        SELECT id FROM identities WHERE check_at <= now() AND issuer = provider
        ORDER BY check_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
    )
    RETURNING tenant_id, id;
END;
"""

OPERATOR = """
DROP FUNCTION operator_list_tenants;
CREATE FUNCTION operator_list_tenants(operator_key bytea)
RETURNS TABLE (
    name text, created_at timestamptz, deleted_at timestamptz, monthly_cap double precision, git_hosts text[],
    local_roots text[], domains text[], groups text[], requests_per_minute integer, requests_per_day integer,
    max_repos integer, max_keys integer, audit_days integer, repos bigint, members bigint, spent double precision
)
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    SELECT t.name, t.created_at, t.deleted_at, t.monthly_cap, t.git_hosts, t.local_roots, t.domains, t.groups,
        t.requests_per_minute, t.requests_per_day, t.max_repos, t.max_keys, t.audit_days,
        (SELECT count(*) FROM repos WHERE tenant_id = t.id),
        (SELECT count(*) FROM members WHERE tenant_id = t.id AND removed_at IS NULL),
        (SELECT coalesce(sum(cost), 0) FROM usage WHERE tenant_id = t.id AND month = date_trunc('month', now())::date)
    FROM tenants t;
END;

CREATE OR REPLACE FUNCTION operator_change_tenant(operator_key bytea, tenant text, changes jsonb)
RETURNS boolean LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    SELECT require_operator(operator_key);
    UPDATE tenants t
    SET (
        monthly_cap, git_hosts, local_roots, domains, groups, requests_per_minute, requests_per_day, max_repos,
        max_keys, audit_days
    ) = (
        SELECT monthly_cap, git_hosts, local_roots, domains, groups, requests_per_minute, requests_per_day, max_repos,
            max_keys, audit_days
        FROM jsonb_populate_record(t, changes)
    )
    WHERE name = tenant RETURNING true;
END;
"""

CROSSINGS = ("find_api_key", "admitting_tenants", "token_tenant", "claim_identity_check", "operator_list_tenants")


def upgrade() -> None:
    op.execute(COLUMNS)
    for table, columns in TABLES.items():
        op.execute(TABLE.format(table=table, columns=columns))
    for statements in (INDEXES, RIGHTS, FINDING, OPERATOR):
        op.execute(statements)
    isolate(*TABLES)
    allow_crossing(*CROSSINGS)
