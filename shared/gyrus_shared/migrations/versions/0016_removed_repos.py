"""Notes outlive their repository, and a repository is known by its root commit."""

from alembic import op

revision = "0016"
down_revision = "0015"

REPOS = """
ALTER TABLE repos ADD root text, ADD adopted boolean NOT NULL DEFAULT false;

-- The root, or where the history was cut short its oldest stored commit, which serves as well.
UPDATE repos SET root = coalesce(
    (SELECT hash FROM commits WHERE repo_id = repos.id AND mainline ORDER BY rank LIMIT 1), tip
);

-- Only the audit log tells which of an organisation's repositories someone had added by hand.
UPDATE repos SET adopted = true WHERE organisation_id IS NOT NULL AND EXISTS (
    SELECT FROM audit_entries entry
    WHERE entry.tenant_id = repos.tenant_id AND entry.at BETWEEN repos.created_at AND repos.created_at + '1 minute'
        AND entry.action = 'POST /api/repos' AND entry.status = 202
        AND rtrim(entry.asked ->> 'source', '/') IN (repos.source, regexp_replace(repos.source, '[.]git$', ''))
);

UPDATE repos SET scope = scope || '{"local_only": true}'
WHERE (tenant_id, source) IN (SELECT tenant_id, source FROM repos WHERE scope @> '{"local_only": true}');
"""

REMOVED = """
CREATE TABLE removed_repos (
    id integer PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL, source text NOT NULL, forge_id bigint, root text, tip text, local_only boolean NOT NULL,
    removed_at timestamptz NOT NULL DEFAULT now(), holder_id integer NOT NULL,
    shared_with integer[] NOT NULL DEFAULT '{}'
);
CREATE INDEX removed_repos_by_holder ON removed_repos (tenant_id, holder_id);
ALTER TABLE removed_repos ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON removed_repos USING (tenant_id = (SELECT current_tenant()));
CREATE POLICY granted ON removed_repos AS RESTRICTIVE USING (coalesce(ARRAY[id, holder_id] && granted_repos(), true));
GRANT SELECT, INSERT, UPDATE, DELETE ON removed_repos TO gyrus_service;
-- An import of a removed repository's notes needs an id that no repository will have.
GRANT USAGE ON SEQUENCE repos_id_seq TO gyrus_service;

ALTER TABLE notes DROP CONSTRAINT notes_tenant_id_repo_id_fkey;
ALTER TABLE anchors DROP CONSTRAINT anchors_tenant_id_repo_id_fkey;
ALTER TABLE summaries DROP CONSTRAINT summaries_tenant_id_repo_id_fkey;
ALTER TABLE specialists DROP CONSTRAINT specialists_tenant_id_repo_id_fkey;
"""

# A grant of a repository also opens the notes of the removed ones that are shared with it.
GRANTS = """
CREATE OR REPLACE FUNCTION find_api_key(wanted bytea)
RETURNS TABLE (
    key_id integer, tenant_id integer, member_id integer, role text, repo_ids integer[], member text,
    key_per_minute integer, tenant_per_minute integer, tenant_per_day integer
)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC
    SELECT k.id, k.tenant_id, k.member_id, k.role,
        CASE WHEN k.repo_ids IS NOT NULL THEN k.repo_ids || ARRAY(
            SELECT r.id FROM removed_repos r WHERE r.tenant_id = k.tenant_id AND r.shared_with && k.repo_ids
        ) END,
        m.name, k.requests_per_minute, t.requests_per_minute, t.requests_per_day
    FROM api_keys k JOIN members m ON m.id = k.member_id JOIN tenants t ON t.id = k.tenant_id
    WHERE k.digest = wanted AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)
        AND m.removed_at IS NULL AND t.deleted_at IS NULL;
END;
"""


def upgrade() -> None:
    for statements in (REPOS, REMOVED, GRANTS):
        op.execute(statements)
