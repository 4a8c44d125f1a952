"""What an earlier release stored in clear is masked by the next migration."""

import pytest
from sqlalchemy import text

from gyrus_shared.migrations.remasking import mask_stored_text
from tests.clients import engine_for
from tests.harness import eventually
from tests.review.reviewing import review

SECRET = "otter2291"
STAND_IN = "OTTER"  # which nothing masks, and which is then replaced in the stored rows


@pytest.fixture
def upgrade(stack, tenant):
    def run(*statements):
        with engine_for(stack.owner_database_url).begin() as db:
            for statement in statements:
                db.execute(text(f"{statement} WHERE tenant_id = {tenant.id}"), {"secret": SECRET})
            db.execute(text("UPDATE masking SET version = 1"))
            mask_stored_text(db)

    return run


def test_a_note_is_masked_everywhere_and_its_author_gets_it_back(owner, upgrade):
    ana = owner.teammate("ana")
    note = ana.add("Billing uses Postgres.")
    plain = ana.add("Deploys wait for the nightly backup.")
    owner.consolidate(full=True)
    written = f"Billing uses Postgres, with password: {SECRET}"
    upgrade(
        "UPDATE notes SET text = replace(text, 'Postgres.', 'Postgres, with password: ' || CAST(:secret AS text))",
        "UPDATE notes SET words = to_tsvector('english', text)",
        f"UPDATE mentions SET name = CASE note_id WHEN '{note}' THEN :secret ELSE name END",
    )
    owner.consolidate(full=True)

    assert owner.show(note)["text"] == "Billing uses Postgres, with password: [masked]"
    assert note in owner.peek("What does billing use?")
    assert note not in owner.listed(search=SECRET)
    for seen in (owner.export(), ana.export(), ana.show(note), owner.tenant.get("/api/graph")):
        assert SECRET not in str(seen)
    assert owner.http.get(f"/api/memories/{note}?original=true").status_code == 403
    assert "--original" in ana.show(note)["warnings"][0]
    assert written in ana.tenant.cli("memory", "show", note, "--original").stdout
    assert ana.tenant.get(f"/api/memories/{plain}", original=True)["text"] == "Deploys wait for the nightly backup."

    ana.delete(note)
    with owner.tenant.db() as db:
        assert db.scalar(text("SELECT count(original) FROM notes")) == 0


@pytest.mark.parametrize(
    ("path", "content"),
    [("app.properties", f"mode={STAND_IN}\n"), ("s.yaml", f"kind: Other\ndata:\n  a: {STAND_IN}\n")],
)
def test_a_report_s_diffs_are_masked(tenant, repo, upgrade, path, content):
    commit = repo.commit({path: content})
    tenant.index(repo)
    report = review(tenant, commit)
    upgrade(f"UPDATE report_changes SET diff = replace(replace(diff, 'mode', 'db.password'), '{STAND_IN}', :secret)")
    route = f"/api/reports/{report['report_id']}/changes"
    diffs = "".join(tenant.get(f"{route}/{each['change_id']}")["diff"] for each in tenant.get(route)["changes"])
    assert "[masked]" in diffs
    assert SECRET not in diffs


def test_the_audit_log_is_masked(tenant, upgrade):
    def asked():
        return str([entry["asked"] for entry in tenant.get("/api/audit")["entries"]])

    tenant.http.post("/api/retrieve", json={"question": STAND_IN})
    eventually(lambda: STAND_IN in asked())
    upgrade("UPDATE audit_entries SET asked = jsonb_build_object('question', 'password: ' || CAST(:secret AS text))")
    assert "password: [masked]" in asked()
