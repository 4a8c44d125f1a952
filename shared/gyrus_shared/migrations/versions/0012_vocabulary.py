"""Which repositories use a word, for a question to more of them than can be searched."""

from alembic import op

revision = "0012"
down_revision = "0011"

VOCABULARY = """
ALTER TABLE repos ADD vocabulary_of text;
CREATE TABLE vocabulary (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
    term text COLLATE "C", weight smallint NOT NULL,
    PRIMARY KEY (repo_id, term),
    FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX vocabulary_by_term ON vocabulary (tenant_id, term);
ALTER TABLE vocabulary ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON vocabulary USING (tenant_id = (SELECT current_tenant()));
CREATE POLICY granted ON vocabulary AS RESTRICTIVE USING (coalesce(repo_id = ANY (granted_repos()), true));
GRANT SELECT, INSERT, UPDATE, DELETE ON vocabulary TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(VOCABULARY)
