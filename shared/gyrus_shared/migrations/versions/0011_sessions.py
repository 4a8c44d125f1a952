"""Browsers' sessions, and the one-time links that start one."""

from alembic import op

revision = "0011"
down_revision = "0010"

SESSIONS = """
CREATE TABLE sessions (
    digest bytea PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    key_id integer NOT NULL REFERENCES api_keys ON DELETE CASCADE,
    is_link boolean NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_by_key ON sessions (tenant_id, key_id);
ALTER TABLE sessions ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON sessions USING (tenant_id = (SELECT current_tenant()));
GRANT SELECT, INSERT, DELETE ON sessions TO gyrus_service;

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

REVOKE ALL ON FUNCTION find_session, end_session FROM PUBLIC;
GRANT EXECUTE ON FUNCTION find_session, end_session TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(SESSIONS)
