"""A deleted note leaves the evidence of reports, and takes with it what a model wrote after reading it."""

from alembic import op

from gyrus_shared.migrations.privileges import allow_crossing

revision = "0031"
down_revision = "0030"

ERASING = """
-- Verdicts and the judge's scores stay, so deleting a note clears no change.
CREATE FUNCTION erase_evidence(report text, change_id text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    erased CONSTANT text := 'Erased with a note that the model was shown. A rerun of the change asks again.';
    shown_with report_changes;
BEGIN
    -- The lock waits for a verdict that is being stored.
    SELECT * INTO shown_with FROM report_changes WHERE report_id = report AND id = change_id FOR NO KEY UPDATE;
    UPDATE report_exchanges SET key = '', error = erased,
        shown = shown || CASE purpose WHEN 'screen' THEN '{"questions": {}}' ELSE '{"data": []}' END::jsonb,
        answer = CASE purpose WHEN 'screen' THEN answer END
    WHERE report_id = report AND repo_id = shown_with.repo_id
        AND subject IN (shown_with.id, shown_with.commit) AND purpose <> 'follow';
    IF shown_with.ruling IS NULL THEN
        RETURN;
    END IF;
    -- Reconciling read this change's reason, and may have repeated it in any that it revised, and in the summary.
    UPDATE report_changes SET reason = erased,
        ruling = CASE id WHEN shown_with.id THEN jsonb_set(ruling, '{reason}', to_jsonb(erased)) ELSE ruling END
    WHERE report_id = report AND commit = shown_with.commit AND (id = shown_with.id OR reason <> ruling ->> 'reason');
    UPDATE report_commits SET summary = NULL WHERE report_id = report AND commit = shown_with.commit;
END $$;

-- It changes reports that a policy may hide from whoever deletes the note, and tells nothing.
CREATE FUNCTION erase_note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    PERFORM erase_evidence(report_id, change_id) FROM report_findings
    WHERE tenant_id = OLD.tenant_id AND note_id = OLD.id AND change_id IS NOT NULL;
    RETURN OLD;
END $$;
CREATE TRIGGER erase BEFORE DELETE ON notes FOR EACH ROW WHEN (OLD.visibility <> 'private')
    EXECUTE FUNCTION erase_note();
"""


def upgrade() -> None:
    op.execute(ERASING)
    allow_crossing("erase_note")
