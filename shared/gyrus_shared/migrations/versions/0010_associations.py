"""What is derived from notes: the entity graph and the specialists."""

from alembic import op

revision = "0010"
down_revision = "0009"

OF_NOTE = "FOREIGN KEY (tenant_id, note_id) REFERENCES notes (tenant_id, id) ON DELETE CASCADE"

TABLES = {
    "mentions": f"""
        note_id text COLLATE "C", entity text COLLATE "C", name text NOT NULL, kind text NOT NULL,
        scope text COLLATE "C" NOT NULL, written_at timestamptz NOT NULL,
        PRIMARY KEY (tenant_id, note_id, entity), {OF_NOTE}""",
    "relations": f"""
        note_id text COLLATE "C", subject text COLLATE "C", relation text, object text COLLATE "C",
        subject_name text NOT NULL, object_name text NOT NULL,
        scope text COLLATE "C" NOT NULL, written_at timestamptz NOT NULL,
        PRIMARY KEY (tenant_id, note_id, subject, relation, object), {OF_NOTE}""",
    "specialists": """
        id text COLLATE "C", scope text COLLATE "C" NOT NULL, visibility text NOT NULL, repo_id integer,
        member_id integer, name text NOT NULL DEFAULT '', triggers text[] NOT NULL DEFAULT '{}',
        words text[] NOT NULL DEFAULT '{}', model text, centroid bytea, revision integer NOT NULL DEFAULT 0,
        spawned_at timestamptz NOT NULL, woken_at timestamptz, wakes bigint NOT NULL DEFAULT 0,
        PRIMARY KEY (tenant_id, id),
        FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE,
        FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE""",
    "placements": f"""
        note_id text COLLATE "C", scope text COLLATE "C" NOT NULL, arrival bigint NOT NULL,
        specialist_id text COLLATE "C", released boolean NOT NULL DEFAULT false,
        PRIMARY KEY (tenant_id, note_id), {OF_NOTE},
        FOREIGN KEY (tenant_id, specialist_id) REFERENCES specialists (tenant_id, id)
            ON DELETE SET NULL (specialist_id)""",
}

INDEXES = """
CREATE INDEX mentions_by_entity ON mentions (tenant_id, scope, entity, written_at);
CREATE INDEX relations_by_subject ON relations (tenant_id, scope, subject, written_at);
CREATE INDEX relations_by_object ON relations (tenant_id, scope, object, written_at);
CREATE INDEX specialists_by_scope ON specialists (tenant_id, scope);
CREATE INDEX placements_by_specialist ON placements (tenant_id, specialist_id, arrival) WHERE specialist_id IS NOT NULL;
CREATE INDEX placements_loose ON placements (tenant_id, scope, arrival) WHERE specialist_id IS NULL;
"""

GRANTED = "coalesce(repo_id = ANY ((SELECT granted_repos())::integer[]), true)"
OWN = "coalesce(member_id = (SELECT current_member()), (SELECT current_member()) IS NULL)"
AUDIENCE = f"visibility = 'tenant' OR ({GRANTED} AND (visibility = 'repository' OR {OWN}))"

# A specialist's name, triggers and centroid are made of its notes. When one of them is deleted or retired they go in
# the same transaction, and the next consolidation learns them again from the rest.
UNLEARNING = """
CREATE FUNCTION unlearn() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE specialists SET name = '', triggers = '{}', words = '{}', centroid = NULL, revision = revision + 1
    WHERE tenant_id = OLD.tenant_id AND id = OLD.specialist_id AND centroid IS NOT NULL;
    RETURN NULL;
END $$;
CREATE TRIGGER unlearn AFTER DELETE ON placements
    FOR EACH ROW WHEN (OLD.specialist_id IS NOT NULL) EXECUTE FUNCTION unlearn();

CREATE FUNCTION unplace() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM placements WHERE tenant_id = NEW.tenant_id AND note_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER unplace AFTER UPDATE ON notes FOR EACH ROW
    WHEN (NEW.archived_as IN ('forgotten', 'superseded', 'merged') AND NEW.archived_as IS DISTINCT FROM OLD.archived_as)
    EXECUTE FUNCTION unplace();
"""


def upgrade() -> None:
    for table, columns in TABLES.items():
        # Background work sees every note, and is spared the look-up.
        of_visible_note = f"""(SELECT current_member() IS NULL AND granted_repos() IS NULL)
            OR (SELECT true FROM notes WHERE notes.tenant_id = {table}.tenant_id AND notes.id = note_id)"""
        op.execute(f"""
            CREATE TABLE {table} (
                tenant_id integer NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE, {columns}
            );
            ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
            CREATE POLICY tenant ON {table} USING (tenant_id = (SELECT current_tenant()));
            CREATE POLICY audience ON {table} AS RESTRICTIVE
                USING ({AUDIENCE if table == "specialists" else of_visible_note});
            GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO gyrus_service""")
    op.execute(INDEXES)
    op.execute(UNLEARNING)
