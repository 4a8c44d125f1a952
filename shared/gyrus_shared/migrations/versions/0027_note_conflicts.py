"""Pairs of notes that may contradict or repeat each other."""

from alembic import op

revision = "0027"
down_revision = "0026"

CONFLICTS = """
CREATE TABLE note_conflicts (
    tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
    note_id text COLLATE "C", other_id text COLLATE "C", kind text NOT NULL, settled boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, note_id, other_id),
    FOREIGN KEY (tenant_id, note_id) REFERENCES notes (tenant_id, id) ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, other_id) REFERENCES notes (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX note_conflicts_by_other ON note_conflicts (tenant_id, other_id);
ALTER TABLE note_conflicts ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON note_conflicts USING (tenant_id = (SELECT current_tenant()));
CREATE POLICY audience ON note_conflicts AS RESTRICTIVE USING (
    (SELECT true FROM notes WHERE notes.tenant_id = note_conflicts.tenant_id AND notes.id = note_id)
    AND (SELECT true FROM notes WHERE notes.tenant_id = note_conflicts.tenant_id AND notes.id = other_id)
);
GRANT SELECT, INSERT, UPDATE, DELETE ON note_conflicts TO gyrus_service;
"""


def upgrade() -> None:
    op.execute(CONFLICTS)
