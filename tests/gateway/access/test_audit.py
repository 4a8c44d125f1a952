"""The audit log."""

import json

import pytest
from sqlalchemy import text
from sqlalchemy.exc import ProgrammingError

from tests.gateway.access.steps import add_rows_for, as_owner, mint


def test_it_says_who_asked_what(tenant, repo):
    repo.commit({"a.py": "def answer():\n    return 42\n"})
    tenant.index(repo)
    ana = mint(tenant, "ana")
    reply = ana.http.post("/api/retrieve", json={"question": "the answer"}, headers={"X-Gyrus-Tool": "retrieve"})
    ana.http.get("/api/keys")

    refused, asked = tenant.get("/api/audit", member="ana")["entries"]
    assert (refused["action"], refused["status"]) == ("GET /api/keys", 403)
    assert asked | {"id": 0, "at": 0} == {
        "id": 0,
        "at": 0,
        "member": "ana",
        "key_id": ana.key_id,
        "action": "POST /api/retrieve",
        "tool": "retrieve",
        "repos": ["project"],
        "asked": {"question": "the answer"},
        "status": 200,
        "request_id": reply.headers["X-Request-Id"],
    }
    for wanted in ({"tool": "retrieve"}, {"repo": "project", "key_id": ana.key_id}, {"action": asked["action"]}):
        assert tenant.get("/api/audit", **wanted)["entries"] == [asked]
    assert tenant.get("/api/audit", member="ana", until=refused["at"], since=asked["at"])["entries"] == [asked]


def test_a_new_key_is_on_record_before_it_is_handed_over(stack, tenant):
    ana = mint(tenant, "ana", role="write")
    [(asked,)] = as_owner(stack, "SELECT asked FROM audit_entries WHERE tenant_id = :id", id=tenant.id)
    assert asked == {"member": "ana", "role": "write", "key_id": str(ana.key_id)}


def test_every_request_is_on_record_before_its_reply(tenant):
    stored = text("SELECT count(*) FROM audit_entries WHERE request_id = :id")
    with tenant.db() as db:
        for _ in range(10):
            assert db.scalar(stored, {"id": tenant.http.get("/api/me").headers["X-Request-Id"]}) == 1


def test_it_holds_no_secret_and_no_note(tenant):
    add_rows_for(tenant, "one", "two")
    question = (
        f"why is {tenant.key} refused by https://hunter2@git.invalid/x " + "pad " * 108 + tenant.key + " end" * 999
    )
    tenant.http.post("/api/retrieve", json={"question": question, "token": "hunter2", "text": "hunter2"})
    tenant.http.delete(f"/api/keys/{tenant.key}")
    tenant.http.post("/api/retrieve", content=json.dumps({"question": "a\0b\ud800", "repos": [{"a": "\0"}]}))

    entries = tenant.get("/api/audit")["entries"]
    assert len(entries) == 3
    assert len(entries[-1]["asked"]["question"]) == 500
    assert entries[-1]["asked"]["question"].startswith("why is")
    assert not any(secret in json.dumps(entries) for secret in (tenant.key[4:12], "hunter2"))


def test_pages_hold_each_entry_once_while_more_arrive(tenant):
    ana = tenant.member("ana")
    sent = [ana.http.get("/api/me").headers["X-Request-Id"] for _ in range(5)]
    seen, cursor = [], {}
    while cursor.get("before", True):
        page = tenant.get("/api/audit", member="ana", limit=2, **cursor)
        seen += [entry["request_id"] for entry in page["entries"]]
        cursor = {"before": page["next"]}
        ana.get("/api/me")
    assert seen == sent[::-1]


@pytest.mark.parametrize("statement", ["UPDATE audit_entries SET status = 0", "DELETE FROM audit_entries"])
def test_the_services_cannot_rewrite_it(tenant, statement):
    with pytest.raises(ProgrammingError, match="permission denied"), tenant.db() as db:
        db.execute(text(statement))


def test_only_age_removes_an_entry(stack, operator, tenant):
    operator.patch(f"/api/operator/tenants/{tenant.name}", audit_days=7)
    add = """INSERT INTO audit_entries (tenant_id, at, member, action, status, request_id)
        SELECT :id, now() - make_interval(days => age), 'ana', age, 200, '' FROM unnest(ARRAY[6, 8]) age"""
    as_owner(stack, add, id=tenant.id)
    with tenant.db() as db:
        db.execute(text("SELECT prune_audit_log()"))
    assert [entry["action"] for entry in tenant.get("/api/audit", member="ana")["entries"]] == ["6"]
