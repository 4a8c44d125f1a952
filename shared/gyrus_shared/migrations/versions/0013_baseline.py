"""The schema of release 0.1.0, whose databases carry this revision."""

from pathlib import Path

from alembic import op

from gyrus_shared.migrations.privileges import allow_crossing, isolate

revision = "0013"
down_revision = None

OF_TENANTS = """
    members api_keys organisations repos git_credentials webhooks jobs refs commits manifests blobs pieces
    file_changes symbol_changes vectors embedded_files vector_spaces vocabulary judge_answers reports report_commits
    report_changes report_exchanges push_reviews pushed_commits memory_states memory_scopes notes tombstones anchors
    anchor_checks summaries mentions relations specialists placements
"""
OF_REPORTS = "reports report_commits report_changes report_exchanges push_reviews pushed_commits"
OF_THE_SERVER = "operator_keys operator_entries spent_first_keys"
CROSSINGS = """
    find_api_key find_session end_session check_repo_quota claim_check claim_listing find_webhook tenants_to_reseal
    claim_job resume_embedding pool_backlogs claim_report due_push_reviews claim_scope find_operator
    operator_list_tenants operator_create_tenant operator_change_tenant operator_delete_tenant operator_list_repos
    operator_move_repo operator_record operator_list_entries deleted_tenants drop_deleted_tenant prune_audit_log
"""


def upgrade() -> None:
    op.execute(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
    isolate(*OF_TENANTS.split())
    isolate("usage", privileges="SELECT, INSERT, UPDATE")
    isolate("audit_entries", privileges="SELECT, INSERT")
    isolate("sessions", privileges="SELECT, INSERT, DELETE")
    for table in OF_REPORTS.split():
        granted = "coalesce(repo_id = ANY (granted_repos()), true)"
        op.execute(f"CREATE POLICY granted ON {table} AS RESTRICTIVE USING ({granted})")
    for table in ("tenants", *OF_THE_SERVER.split()):
        op.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
    op.execute("GRANT SELECT ON tenants TO gyrus_service")
    allow_crossing(*CROSSINGS.split())
