"""Members, and what their keys may do."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gateway.access.steps import add_rows_for, as_owner, mint, names, status


def test_a_key_is_shown_once_and_stops_the_moment_it_is_revoked(tenant):
    ana = mint(tenant, "ana", label="laptop")
    me = ana.get("/api/me")
    assert (me["member"], me["role"], me["tenant"]) == ("ana", "read", tenant.name)
    tenant.get("/api/audit")
    [listed] = tenant.get("/api/keys", member="ana")["keys"]
    assert listed["prefix"] == ana.key[:10]
    assert listed["label"] == "laptop"
    assert listed["last_used_at"]
    assert ana.key not in json.dumps([listed, me, tenant.get("/api/audit")])

    assert tenant.delete(ana.path)["state"] == "revoked"
    assert status(ana, "GET", "/api/me") == 401
    assert status(tenant, "PATCH", ana.path, expires_at=None) == 409
    assert [tenant.get("/api/keys", member="ana", inactive=each)["total"] for each in (False, True)] == [0, 1]


def test_an_expired_key_works_again_once_it_is_extended(stack, tenant):
    ana = mint(tenant, "ana", expires_at="2999-01-01")
    as_owner(stack, "UPDATE api_keys SET expires_at = now() WHERE id = :id", id=ana.key_id)
    assert status(ana, "GET", "/api/me") == 401
    tenant.patch(ana.path, expires_at="2999-01-01T02:00+02:00")
    assert ana.get("/api/me")["key"]["expires_at"] == "2999-01-01T00:00:00Z"


@pytest.mark.parametrize(
    ("terms", "refusal"),
    [
        ({"expires_at": "2020-01-01"}, 422),
        ({"expires_at": "9999-12-31T23:59-23:00"}, 422),
        ({"repo": "misspelt for repos"}, 422),
        ({"repos": ["missing"]}, 404),
        ({"member": "database owner"}, 422),
        ({"role": "operator"}, 422),
    ],
)
def test_bad_terms_make_no_key_and_no_member(tenant, terms, refusal):
    assert status(tenant, "POST", "/api/keys", **{"member": "ana"} | terms) == refusal
    assert tenant.get("/api/members")["total"] == 1


def test_grants_can_change_and_die_with_their_repository(tenant):
    add_rows_for(tenant, "one", "two")
    ana = mint(tenant, "ana", repos=["one"])
    assert names(ana) == ["one"]
    assert tenant.patch(ana.path, label="only the label")["repos"] == ["one"]
    tenant.patch(ana.path, repos=["two"])
    assert names(ana) == ["two"]

    tenant.delete("/api/repos/two")
    add_rows_for(tenant, "two")
    assert names(ana) == []
    assert ana.get("/api/me")["key"]["repos"] == []
    tenant.patch(ana.path, repos=None)
    assert names(ana) == ["one", "two"]


def test_an_admin_with_grants_reaches_and_learns_nothing_beyond_them(stack, tenant):
    add_rows_for(tenant, "mine", "walrus")
    lead = mint(tenant, "lead", role="admin", repos=["mine"])
    wide = mint(tenant, "wide", repos=["mine", "walrus"], label="for walrus")
    spend = "INSERT INTO usage VALUES (:tenant, date_trunc('month', now()), :key, 'writer', 'm', 1, 1, 1, 1)"
    as_owner(stack, spend, tenant=tenant.id, key=wide.key_id)
    ana = mint(lead, "ana")
    assert names(ana) == ["mine"]
    for client in (wide, ana):
        client.http.get("/api/grep", params={"repo": "walrus", "pattern": "x"})

    seen = json.dumps([lead.get(path) for path in ("/api/keys", "/api/members", "/api/usage", "/api/audit")])
    assert "walrus" not in seen
    assert "ana" in seen
    assert all("walrus" in json.dumps(tenant.get(path)) for path in ("/api/keys", "/api/usage", "/api/audit"))
    assert ana.get("/api/usage")["rows"] == []
    assert len(wide.get("/api/usage")["rows"]) == 1

    assert status(lead, "POST", "/api/keys", member="bo", repos=None) == 403
    assert status(lead, "POST", "/api/keys", member="bo", repos=["walrus"]) == 404
    assert status(lead, "POST", "/api/keys", member="wide") == 403  # it would open their private notes
    assert [status(lead, "PATCH", key.path, repos=None) for key in (lead, ana, wide)] == [403, 403, 404]
    assert status(lead, "DELETE", wide.path) == 404
    assert status(lead, "DELETE", "/api/members/wide") == 403


@pytest.mark.parametrize(
    ("limit", "own", "more"),
    [("monthly_cap", 5, 6), ("expires_at", "2990-01-01", "2991-01-01"), ("requests_per_minute", 600, 601)],
)
def test_no_key_lifts_its_own_limit(tenant, limit, own, more):
    lead = mint(tenant, "lead", role="admin", **{limit: own})
    for value in (more, None):
        assert status(lead, "PATCH", lead.path, **{limit: value}) == 403
        assert status(lead, "POST", "/api/keys", member="lead", **{limit: value}) == 403
    made = lead.post("/api/keys", member="lead", monthly_cap=0)
    assert made[limit] is not None
    assert tenant.patch(lead.path, **{limit: None})[limit] is None


def test_a_removed_member_stays_on_record_and_comes_back_only_on_purpose(tenant):
    keys = [mint(tenant, "ana@example.com") for _ in range(2)]
    removed = tenant.delete("/api/members/ana@example.com")
    assert removed["keys"] == 0
    assert removed["removed_at"]
    assert status(tenant, "POST", "/api/keys", member="ana@example.com") == 409

    assert mint(tenant, "ana@example.com", reinstate=True).get("/api/me")["member"] == "ana@example.com"
    assert [status(key, "GET", "/api/me") for key in keys] == [401, 401]


def test_the_last_admin_is_locked_out_only_by_force(tenant):
    own = f"/api/keys/{tenant.key_id}"
    mint(tenant, "passing", role="admin", expires_at="2999-01-01")
    mint(tenant, "narrow", role="admin", repos=[])
    for change in ({"role": "write"}, {"repos": []}, {"expires_at": "2999-01-01"}):
        assert status(tenant, "PATCH", own, **change) == 409
    assert status(tenant, "DELETE", own) == 409
    assert status(tenant, "DELETE", "/api/members/owner") == 409
    assert tenant.delete(own, force=True)["state"] == "revoked"


def test_two_admins_cannot_revoke_each_other(tenant):
    other = mint(tenant, "other", role="admin")
    attempts = ((tenant, other.path), (other, f"/api/keys/{tenant.key_id}"))
    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(lambda each: status(each[0], "DELETE", each[1]), attempts)) == [200, 401]


def test_the_commands(tenant):
    add_rows_for(tenant, "one")
    made = tenant.cli("admin", "key", "create", "ana", "--repo", "one", "--expires", "90d", "--label", "a\x1b[2Jb")
    assert made.stdout.strip().startswith("gyr_"), made.stderr
    [key] = tenant.get("/api/keys", member="ana")["keys"]
    changed = tenant.cli("admin", "key", "change", key["id"], "--all-repos", "--expires", "never", "--cap", "2.50")
    assert all(part in changed.stdout for part in ("read on every repository; $2.50 a month", "a\\x1b[2Jb"))
    assert f"PATCH /api/keys/{key['id']} [every repository]" in tenant.cli("admin", "audit").stdout


def test_a_change_from_an_outdated_view_of_a_key_is_refused(tenant):
    add_rows_for(tenant, "one", "two", "three")
    ana = mint(tenant, "ana", repos=["one", "two"])
    tenant.patch(ana.path, repos=["one"], expected={"repos": ["two", "one"]})
    assert status(tenant, "PATCH", ana.path, repos=["one", "two", "three"], expected={"repos": ["one", "two"]}) == 409
    assert names(ana) == ["one"]


def test_the_first_key_takes_a_change_that_repeats_its_role(stack, tenant):
    as_owner(stack, "UPDATE api_keys SET is_first = true WHERE id = :id", id=tenant.key_id)
    path = f"/api/keys/{tenant.key_id}"
    assert tenant.patch(path, label="mine", role="admin", repos=None, expires_at=None)["label"] == "mine"
    assert status(tenant, "PATCH", path, role="read") == 409
