"""A report's findings. Each reader sees those whose note and other repository the reader may see."""

from alembic import op

from gyrus_shared.migrations.privileges import isolate

revision = "0025"
down_revision = "0024"

FINDINGS = """
-- Earlier reports had none, and are not given any.
ALTER TABLE reports ADD is_checked boolean NOT NULL DEFAULT true, ADD check_error text;
ALTER TABLE reports ALTER is_checked SET DEFAULT false;

CREATE TABLE report_findings (
    tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer NOT NULL,
    report_id text COLLATE "C", position integer, commit text COLLATE "C" NOT NULL,
    change_id text COLLATE "C", rule text NOT NULL, file text NOT NULL, line integer NOT NULL, message text NOT NULL,
    risk double precision NOT NULL, other_repo_id integer, note_id text COLLATE "C",
    PRIMARY KEY (report_id, position),
    FOREIGN KEY (tenant_id, repo_id, report_id) REFERENCES reports (tenant_id, repo_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, other_repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX report_findings_by_commit ON report_findings (report_id, commit);
CREATE INDEX report_findings_by_note ON report_findings (tenant_id, note_id) WHERE note_id IS NOT NULL;
CREATE INDEX report_findings_by_other ON report_findings (other_repo_id) WHERE other_repo_id IS NOT NULL;

CREATE POLICY granted ON report_findings AS RESTRICTIVE USING (
    coalesce(repo_id = ANY (granted_repos()), true) AND coalesce(other_repo_id = ANY (granted_repos()), true)
);
CREATE POLICY audience ON report_findings AS RESTRICTIVE USING (
    (SELECT true FROM reports WHERE reports.id = report_id)
    AND (note_id IS NULL OR (SELECT true FROM notes WHERE notes.tenant_id = report_findings.tenant_id AND id = note_id))
);
"""


def upgrade() -> None:
    op.execute(FINDINGS)
    isolate("report_findings")
