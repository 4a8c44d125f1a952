"""Checks on pull requests."""

from alembic import op

from gyrus_shared.migrations.privileges import isolate, limit_to_granted

revision = "0028"
down_revision = "0027"

TABLES = """
CREATE TABLE check_settings (
    tenant_id integer NOT NULL DEFAULT current_tenant(), organisation_id integer PRIMARY KEY,
    terms jsonb NOT NULL, key_id integer,
    FOREIGN KEY (tenant_id, organisation_id) REFERENCES organisations (tenant_id, id) ON DELETE CASCADE
);
CREATE TABLE pull_requests (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer, number integer,
    round integer NOT NULL, described jsonb NOT NULL, report_id text, state text NOT NULL, error text,
    marker text NOT NULL, comment_id bigint, comment text, updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repo_id, number),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);

-- The report on a fork's pull request is made from an overlay, but is for all who may read the repository.
ALTER TABLE reports ADD pull_request jsonb;
ALTER POLICY own ON reports USING (
    overlay_id IS NULL OR pull_request IS NOT NULL
    OR (SELECT current_member()) IS NULL OR member_id = (SELECT current_member())
);
"""


def upgrade() -> None:
    op.execute(TABLES)
    isolate("check_settings", "pull_requests")
    limit_to_granted("pull_requests")
