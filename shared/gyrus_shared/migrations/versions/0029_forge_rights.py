"""Rights that are read from a forge, and the ids of the forge groups that a tenant admits."""

from alembic import op

from gyrus_shared.migrations.privileges import allow_crossing, isolate, limit_to_granted

revision = "0029"
down_revision = "0028"

TABLES = """
ALTER TABLE identities ADD group_ids jsonb NOT NULL DEFAULT '{}';
ALTER TABLE admissions ADD group_ids jsonb NOT NULL DEFAULT '{}';

CREATE TABLE forge_rights (
    tenant_id integer NOT NULL DEFAULT current_tenant(), organisation_id integer, issuer text NOT NULL,
    read_at timestamptz, valid_until timestamptz, requests integer, error text,
    PRIMARY KEY (tenant_id, organisation_id),
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations (tenant_id, id) ON DELETE CASCADE
);

CREATE TABLE collaborator_lists (
    tenant_id integer NOT NULL DEFAULT current_tenant(), organisation_id integer NOT NULL, repo_id integer,
    forge_id bigint NOT NULL, path text NOT NULL, route text NOT NULL,
    due_at timestamptz NOT NULL DEFAULT now(), read_at timestamptz, error text,
    PRIMARY KEY (tenant_id, repo_id),
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES forge_rights ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX collaborator_lists_by_turn ON collaborator_lists (tenant_id, organisation_id, due_at);

CREATE TABLE forge_grants (
    tenant_id integer NOT NULL DEFAULT current_tenant(), organisation_id integer NOT NULL, subject text NOT NULL,
    reason text NOT NULL, repo_ids integer[] NOT NULL, valid_until timestamptz NOT NULL, list_id integer,
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES forge_rights ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, list_id) REFERENCES collaborator_lists ON DELETE CASCADE
);
CREATE INDEX forge_grants_by_subject ON forge_grants (tenant_id, organisation_id, subject);
CREATE INDEX forge_grants_by_list ON forge_grants (tenant_id, list_id);
"""

RIGHTS = """
-- What forges let a member's accounts read, as far as that is still relied on.
CREATE FUNCTION forge_grants_of(tenant integer, member integer) RETURNS TABLE (reason text, repo_ids integer[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT g.reason, g.repo_ids
    FROM identities account
    JOIN forge_rights f ON f.tenant_id = tenant AND f.issuer = account.issuer
    JOIN forge_grants g
        ON g.tenant_id = tenant AND g.organisation_id = f.organisation_id AND g.subject IN (account.subject, '*')
    WHERE account.tenant_id = tenant AND account.member_id = member AND f.valid_until > now() AND g.valid_until > now();
END;

-- The forge alone opens the repositories of an organisation in `forge_rights`, and admissions open the others.
-- It lists what is open, so that rows which a policy hides from the caller can only make the list shorter.
CREATE FUNCTION member_repos(tenant integer, member integer, admitted integer[]) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    opened integer[] := ARRAY(SELECT DISTINCT unnest(repo_ids) FROM forge_grants_of(tenant, member));
BEGIN
    IF admitted = '{}' THEN
        RETURN opened;
    END IF;
    RETURN opened || ARRAY(
        SELECT id FROM repos r
        WHERE tenant_id = tenant AND (admitted IS NULL OR id IN (SELECT unnest(admitted)))
            AND NOT EXISTS (SELECT FROM forge_rights WHERE tenant_id = tenant AND organisation_id = r.organisation_id)
    );
END $$;

-- Null stands for every repository.
CREATE FUNCTION common_repos(one integer[], other integer[]) RETURNS integer[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF one IS NULL OR other IS NULL THEN
        RETURN coalesce(one, other);
    END IF;
    RETURN ARRAY(SELECT unnest(one) INTERSECT SELECT unnest(other) ORDER BY 1);
END $$;

-- What a key may do now: no more than its member, if they sign in. No row if it may do nothing.
-- No forge limits an admin of every repository, who could switch that off.
DROP FUNCTION key_rights;
CREATE FUNCTION key_rights(wanted integer) RETURNS TABLE (role text, repo_ids integer[], by_forge boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT lesser_role(k.role, s.role),
        common_repos(
            CASE WHEN s.id IS DISTINCT FROM k.id THEN k.repo_ids END,
            CASE WHEN forge.applies THEN member_repos(s.tenant_id, s.member_id, s.repo_ids) ELSE s.repo_ids END
        ),
        forge.applies
    FROM api_keys k LEFT JOIN api_keys s ON s.member_id = k.member_id AND s.confirmed_until IS NOT NULL,
    LATERAL (
        SELECT s.id IS NOT NULL AND (s.role <> 'admin' OR s.repo_ids IS NOT NULL)
            AND EXISTS (SELECT FROM forge_rights WHERE tenant_id = k.tenant_id) AS applies
    ) forge
    WHERE k.id = wanted AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)
        AND s.revoked_at IS NULL AND coalesce(s.confirmed_until > now(), true);
END;

-- Of a key or an access token. Every request calls it, and PL/pgSQL keeps a plan where SQL would make one each time.
DROP FUNCTION find_api_key;
CREATE FUNCTION find_api_key(wanted bytea)
RETURNS TABLE (
    key_id integer, tenant_id integer, member_id integer, role text, repo_ids integer[], member text,
    key_per_minute integer, tenant_per_minute integer, tenant_per_day integer,
    key_role text, is_signed_in boolean, audience text, by_forge boolean
)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT k.id, k.tenant_id, k.member_id, lesser_role(rights.role, bearer.role),
        CASE WHEN rights.repo_ids IS NOT NULL THEN rights.repo_ids || ARRAY(
            SELECT r.id FROM removed_repos r WHERE r.tenant_id = k.tenant_id AND r.shared_with && rights.repo_ids
        ) END,
        m.name, k.requests_per_minute, t.requests_per_minute, t.requests_per_day,
        rights.role, k.confirmed_until IS NOT NULL, bearer.audience, rights.by_forge
    FROM (
        SELECT id, NULL::text AS role, NULL::text AS audience FROM api_keys WHERE digest = wanted
        UNION ALL
        SELECT a.key_id, token.role, a.audience FROM tokens token JOIN authorizations a ON a.id = token.authorization_id
        WHERE token.digest = wanted AND token.kind = 'access' AND token.expires_at > now()
        LIMIT 1
    ) bearer
    JOIN api_keys k ON k.id = bearer.id JOIN members m ON m.id = k.member_id JOIN tenants t ON t.id = k.tenant_id,
    -- OFFSET has the repositories worked out once, and not at each mention above.
    LATERAL (SELECT * FROM key_rights(k.id) OFFSET 0) rights
    WHERE m.removed_at IS NULL AND t.deleted_at IS NULL;
END $$;
"""

# These policies parsed the caller's grants anew for each row, and a member may now have thousands.
GRANTED = "(SELECT granted_repos())::integer[]"
POLICIES = {
    "repos": f"coalesce(id = ANY ({GRANTED}), true)",
    "removed_repos": f"coalesce(ARRAY[id, holder_id] && {GRANTED}, true)",
    "report_findings": f"coalesce(repo_id = ANY ({GRANTED}), true) AND coalesce(other_repo_id = ANY ({GRANTED}), true)",
    "audit_entries": f"{GRANTED} IS NULL OR grants <@ {GRANTED} AND status < 400",
    "webhooks": f"{GRANTED} IS NULL OR repo_id = ANY ({GRANTED})",
    **dict.fromkeys(("organisations", "git_credentials"), f"{GRANTED} IS NULL"),
    **dict.fromkeys(
        (
            *("vocabulary", "push_reviews", "pushed_commits"),
            *("reports", "report_changes", "report_commits", "report_exchanges"),
        ),
        f"coalesce(repo_id = ANY ({GRANTED}), true)",
    ),
}


def upgrade() -> None:
    op.execute(TABLES)
    isolate("forge_rights", "collaborator_lists", "forge_grants")
    limit_to_granted("collaborator_lists")
    op.execute(RIGHTS)
    allow_crossing("find_api_key")
    for table, condition in POLICIES.items():
        op.execute(f"ALTER POLICY granted ON {table} USING ({condition})")
