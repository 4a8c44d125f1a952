"""Members, and what each key may do."""

from alembic import op

revision = "0006"
down_revision = "0005"

MEMBERS = """
ALTER TABLE tenants ADD git_hosts text[], ADD local_roots text[];

CREATE TABLE members (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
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
    ADD repo_ids integer[], ADD expires_at timestamptz, ADD revoked_at timestamptz,
    ADD FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE;
INSERT INTO members (tenant_id, name) SELECT DISTINCT tenant_id, 'owner' FROM api_keys;
UPDATE api_keys SET role = 'admin', member_id = members.id FROM members WHERE members.tenant_id = api_keys.tenant_id;
ALTER TABLE api_keys ALTER member_id SET NOT NULL, ALTER role SET NOT NULL;

DROP FUNCTION find_api_key;
CREATE FUNCTION find_api_key(wanted bytea)
RETURNS TABLE (key_id integer, tenant_id integer, member_id integer, role text, repo_ids integer[])
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT id, tenant_id, member_id, role, repo_ids FROM api_keys
    WHERE digest = wanted AND revoked_at IS NULL AND coalesce(expires_at > now(), true);
END;
REVOKE ALL ON FUNCTION find_api_key FROM PUBLIC;
GRANT EXECUTE ON FUNCTION find_api_key TO gyrus_service;
"""

# Both are null in a tenant's background work, which sees every repository and every member's notes.
GRANTS = """
CREATE FUNCTION granted_repos() RETURNS integer[] LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('gyrus.repos', true), '')::integer[];
CREATE FUNCTION current_member() RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('gyrus.member', true), '')::integer;

CREATE POLICY granted ON repos AS RESTRICTIVE USING (coalesce(id = ANY (granted_repos()), true));
"""


def upgrade() -> None:
    op.execute(MEMBERS)
    op.execute(KEYS)
    op.execute(GRANTS)
