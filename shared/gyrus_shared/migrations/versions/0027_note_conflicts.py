"""Pairs of notes that may contradict or repeat each other."""

from alembic import op

from gyrus_shared.migrations.privileges import isolate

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
CREATE POLICY audience ON note_conflicts AS RESTRICTIVE USING (
    (SELECT true FROM notes WHERE notes.tenant_id = note_conflicts.tenant_id AND notes.id = note_id)
    AND (SELECT true FROM notes WHERE notes.tenant_id = note_conflicts.tenant_id AND notes.id = other_id)
);
"""


def upgrade() -> None:
    op.execute(CONFLICTS)
    isolate("note_conflicts")
