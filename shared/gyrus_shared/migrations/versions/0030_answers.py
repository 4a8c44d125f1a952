"""Answers that a member has kept, and may share with those who can read all that they were made from."""

from alembic import op

from gyrus_shared.migrations.privileges import allow_crossing, isolate

revision = "0030"
down_revision = "0029"

ANSWERS = """
CREATE TABLE answers (
    tenant_id integer NOT NULL DEFAULT current_tenant(), id text COLLATE "C",
    member_id integer NOT NULL DEFAULT current_member(), repo_ids integer[] NOT NULL, note_ids text[] NOT NULL,
    question text NOT NULL, reply text NOT NULL, why_private text, shared boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(), expires_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id), CHECK (NOT shared OR why_private IS NULL),
    FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE
);
CREATE INDEX answers_by_member ON answers (tenant_id, member_id);
CREATE POLICY audience ON answers AS RESTRICTIVE USING (
    (shared OR member_id = (SELECT current_member())) AND expires_at > now()
    AND coalesce(repo_ids <@ (SELECT granted_repos()), true)
    AND cardinality(note_ids) = (
        SELECT count(*) FROM notes WHERE notes.tenant_id = answers.tenant_id AND notes.id = ANY (note_ids)
    )
);
"""

# Both delete rows that the policy hides from their caller, and tell nothing.
CLEARING = """
CREATE FUNCTION forget_answers() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp
AS $$ BEGIN
    DELETE FROM answers WHERE tenant_id = OLD.tenant_id AND OLD.id = ANY (repo_ids);
    RETURN NULL;
END $$;
CREATE TRIGGER forget_answers AFTER DELETE ON repos FOR EACH ROW EXECUTE FUNCTION forget_answers();

CREATE FUNCTION clear_answers() RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    DELETE FROM answers WHERE expires_at <= now() OR cardinality(note_ids) > (
        SELECT count(*) FROM notes WHERE notes.tenant_id = answers.tenant_id AND notes.id = ANY (note_ids)
    );
END;
"""


def upgrade() -> None:
    op.execute(ANSWERS)
    op.execute(CLEARING)
    isolate("answers")
    allow_crossing("forget_answers", "clear_answers")
