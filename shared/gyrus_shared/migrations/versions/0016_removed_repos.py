"""Notes outlive their repository, and a repository is known by its root commit."""

from alembic import op

from gyrus_shared.migrations.privileges import isolate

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
CREATE POLICY granted ON removed_repos AS RESTRICTIVE USING (coalesce(ARRAY[id, holder_id] && granted_repos(), true));
-- An import of a removed repository's notes needs an id that no repository will have.
GRANT USAGE ON SEQUENCE repos_id_seq TO gyrus_service;

ALTER TABLE notes DROP CONSTRAINT notes_tenant_id_repo_id_fkey;
ALTER TABLE anchors DROP CONSTRAINT anchors_tenant_id_repo_id_fkey;
ALTER TABLE summaries DROP CONSTRAINT summaries_tenant_id_repo_id_fkey;
ALTER TABLE specialists DROP CONSTRAINT specialists_tenant_id_repo_id_fkey;
"""


def upgrade() -> None:
    for statements in (REPOS, REMOVED):
        op.execute(statements)
    isolate("removed_repos")
