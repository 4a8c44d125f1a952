"""Where an overlay's text is kept, who can resolve its hashes, and when it goes."""

from gyrus_ingest.overlays.storage import KEPT
from tests.gateway.access.steps import as_owner, tenant_tables
from tests.harness import eventually
from tests.ingest.overlays.conftest import BILLING, NEW_FUNCTION
from tests.ingest.overlays.steps import overlay, send

CLEAR = "SELECT clear_overlays('24 hours', '10 minutes')"


def reviewed(member, at):
    report = member.post("/api/reports", at=at)["report_id"]
    eventually(lambda: member.get(f"/api/reports/{report}")["status"] == "done")
    return report


def tables_holding(member, word):
    found = "SELECT 1 FROM {} t WHERE tenant_id = :id AND to_jsonb(t)::text LIKE :word LIMIT 1"
    stack, values = member.stack, {"id": member.id, "word": f"%{word}%"}
    return {table for table in tenant_tables(stack) if as_owner(stack, found.format(table), **values)}


def test_a_guessed_hash_resolves_only_for_the_member_who_sent_it(admin, member, checkout):
    checkout.write({"billing.py": BILLING + NEW_FUNCTION})
    _, [hashes, _] = send(member, checkout)
    assert admin.post("/api/overlays", **hashes) == {"at": None, "missing": ["billing.py"]}


def test_a_false_claim_to_a_hash_misleads_nobody_else(admin, member, checkout):
    checkout.write({"letters.py": "def letter():\n    return 'true'\n"})
    claim = {"path": "letters.py", "hash": checkout.git("hash-object", "letters.py"), "text": "def letter(): 'false'\n"}
    false = admin.post("/api/overlays", commit=checkout.head, files=[claim])["at"]
    assert "false" in admin.get("/api/history", at=false, name="letter")["versions"][0]["diff"]
    assert "true" in member.get("/api/history", at=overlay(member, checkout), name="letter")["versions"][0]["diff"]


def test_an_overlay_enters_no_history_and_goes_with_its_report_when_it_expires(admin, member, checkout):
    checkout.write({"okapi.py": "def okapi():\n    return 1\n"})
    at = overlay(member, checkout)
    report = reviewed(member, at)
    assert tables_holding(member, "okapi") == {"overlays", "report_changes"}
    assert member.get("/api/grep", pattern="def ok", include_hist=True, all_branches=True)["total_matched"] == 0

    for table in ("overlays", "overlay_blobs"):
        older = f"UPDATE {table} SET used_at = now() - interval '25 hours' WHERE member_id = :id"
        as_owner(member.stack, older, id=member.member_id)
    assert member.http.get("/api/map", params={"at": at}).status_code == 404
    as_owner(member.stack, CLEAR)
    assert member.http.get(f"/api/reports/{report}").status_code == 404
    assert tables_holding(member, "okapi") == set()
    assert tables_holding(member, report) == {"audit_entries"}
    assert as_owner(member.stack, "SELECT key FROM overlay_blobs WHERE member_id = :id", id=member.member_id) == []


def test_newer_overlays_push_out_the_oldest_unless_it_was_reviewed(member, origin):
    def make(number):
        return member.post("/api/overlays", commit=origin.head, deleted=["shop.py"], message=str(number))["at"]

    with_report, oldest = make(0), make(1)
    reviewed(member, with_report)
    for number in range(KEPT):
        make(number + 2)
    statuses = [member.http.get("/api/map", params={"at": at}).status_code for at in (with_report, oldest)]
    assert statuses == [200, 404]


def test_a_removed_members_overlays_are_cleared(admin, checkout):
    leaver = admin.member("leaver", "read")
    checkout.write({"tapir.py": "TAPIR = 1\n"})
    overlay(leaver, checkout)
    admin.delete("/api/members/leaver")
    as_owner(admin.stack, CLEAR)
    assert tables_holding(admin, "tapir") == set()
