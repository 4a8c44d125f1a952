"""Overlays: a member's uncommitted files. Only that member sees them, and the reports that are made from them."""

from alembic import op

from gyrus_shared.migrations.privileges import allow_crossing, isolate

revision = "0024"
down_revision = "0023"

TABLES = {
    "overlays": """
        id text COLLATE "C", digest text COLLATE "C" NOT NULL, commit text COLLATE "C" NOT NULL,
        pack uuid NOT NULL, format smallint NOT NULL, surroundings jsonb NOT NULL, blobs text[] NOT NULL,
        files jsonb NOT NULL, symbols jsonb NOT NULL, message text NOT NULL, warnings jsonb NOT NULL,
        is_reviewed boolean NOT NULL DEFAULT false, created_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (repo_id, id), UNIQUE (tenant_id, repo_id, id),
        FOREIGN KEY (tenant_id, repo_id, pack) REFERENCES packs (tenant_id, repo_id, id) ON DELETE CASCADE""",
    "overlay_blobs": """
        key text COLLATE "C", size bigint NOT NULL, language text, reason text, pieces bytea,
        PRIMARY KEY (repo_id, member_id, key)""",
}

REPORTS = """
CREATE INDEX overlays_by_digest ON overlays (repo_id, member_id, digest);
CREATE INDEX overlays_by_pack ON overlays (repo_id, pack);
ALTER TABLE reports ADD overlay_id text COLLATE "C",
    ADD FOREIGN KEY (tenant_id, repo_id, overlay_id) REFERENCES overlays (tenant_id, repo_id, id) ON DELETE CASCADE;
CREATE INDEX reports_by_overlay ON reports (repo_id, overlay_id) WHERE overlay_id IS NOT NULL;
-- A report's job runs as no member.
CREATE POLICY own ON reports AS RESTRICTIVE
    USING (overlay_id IS NULL OR (SELECT current_member()) IS NULL OR member_id = (SELECT current_member()));
"""
PARTS_OF_REPORTS = ("report_commits", "report_changes", "report_exchanges")

# It crosses tenants, and tells nothing. An overlay goes with its pack, and a report with its overlay.
CLEARING = """
CREATE FUNCTION clear_overlays(overlay_life interval, blob_life interval) RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
    DELETE FROM packs USING overlays JOIN members ON members.id = overlays.member_id
    WHERE packs.repo_id = overlays.repo_id AND packs.id = overlays.pack
        AND (overlays.used_at < now() - overlay_life OR members.removed_at IS NOT NULL);
    DELETE FROM jobs WHERE kind = 'report' AND NOT EXISTS (SELECT FROM reports WHERE reports.id = jobs.key COLLATE "C");
    DELETE FROM overlay_blobs WHERE used_at < now() - blob_life AND (repo_id, member_id, key) IN (
        SELECT repo_id, member_id, key FROM overlay_blobs
        EXCEPT SELECT repo_id, member_id, unnest(blobs) COLLATE "C" FROM overlays
    );
END;
"""


def upgrade() -> None:
    for table, columns in TABLES.items():
        op.execute(f"""
            CREATE TABLE {table} (
                tenant_id integer NOT NULL DEFAULT current_tenant(), repo_id integer,
                member_id integer NOT NULL DEFAULT current_member(), used_at timestamptz NOT NULL DEFAULT now(),
                {columns},
                FOREIGN KEY (tenant_id, repo_id) REFERENCES repos (tenant_id, id) ON DELETE CASCADE,
                FOREIGN KEY (tenant_id, member_id) REFERENCES members (tenant_id, id) ON DELETE CASCADE
            );
            CREATE POLICY own ON {table} AS RESTRICTIVE USING (member_id = (SELECT current_member()))""")
    op.execute(REPORTS)
    for table in PARTS_OF_REPORTS:
        op.execute(f"""
            CREATE POLICY own ON {table} AS RESTRICTIVE
            USING ((SELECT current_member()) IS NULL OR (SELECT true FROM reports WHERE reports.id = report_id))""")
    op.execute(CLEARING)
    isolate(*TABLES)
    allow_crossing("clear_overlays")
