"""The judge's cache."""

from alembic import op

revision = "0003"
down_revision = "0002"

ANSWERS = """
CREATE TABLE judge_answers (
    tenant_id integer DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    digest bytea, source text COLLATE "C", answer text, created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, digest, source)
);
-- With the tenant first, look-ups would scan this index whenever the statistics lag behind a burst of rows.
CREATE INDEX judge_answers_by_age ON judge_answers (created_at, tenant_id);
ALTER TABLE judge_answers ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON judge_answers USING (tenant_id = (SELECT current_tenant()));
GRANT SELECT, INSERT, UPDATE, DELETE ON judge_answers TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(ANSWERS)
