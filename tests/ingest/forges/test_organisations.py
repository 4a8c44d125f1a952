"""An organisation is listed, indexed and followed."""

import json

import pytest

from gyrus_shared.messages.retrieve import MAX_REPOS
from tests.clients import Tenant
from tests.gateway.access.steps import add_rows_for, as_owner
from tests.harness import eventually
from tests.ingest.forges.steps import (
    TOKEN,
    add_organisation,
    code,
    end_pauses,
    poll,
    repos_by_name,
    settled,
    skipped,
    sync,
)
from tests.ingest.stored import rows

pytestmark = pytest.mark.full


def test_a_small_organisation_is_indexed_and_followed(stack, tenant, forge):
    for name in ("api", "web"):
        forge.add(f"acme/{name}", code(f"{name}_walrus"))
    forge.add("acme/broken", status=404)
    forge.add("acme/empty")
    forge.add("acme/copy", fork=True)
    forge.add("acme/old", archived=True)
    forge.add("acme/Tmp-1")
    forge.add("acme/sly", url="file:///")
    add_organisation(tenant, forge, exclude=["tmp-*"])

    counts = settled(tenant)["repos"]
    assert [counts[kind] for kind in ("total", "searchable", "failed", "empty")] == [4, 2, 1, 1]
    assert sorted(skipped(tenant)) == ["acme/Tmp-1", "acme/copy", "acme/old", "acme/sly"]
    assert "not found" in repos_by_name(tenant)["broken"]["jobs"][0]["error"]
    assert "no commits yet" in tenant.http.get("/api/grep", params={"pattern": "x", "repo": "empty"}).text
    limited = tenant.member("limited", "admin", ["api"])
    assert limited.get("/api/organisations")["total"] == 0
    assert Tenant(stack).http.get("/api/organisations/acme").status_code == 404

    forge.repos["acme/gateway"] = forge.repos.pop("acme/api")
    forge.repos["acme/web"].archived = True
    forge.add("acme/api", code("newcomer"))
    del forge.repos["acme/broken"]
    assert tenant.http.delete("/api/repos/empty").is_success
    sync(tenant)
    upstreams = {name: repo["upstream"] for name, repo in repos_by_name(tenant).items()}
    assert upstreams == {"gateway": "active", "api": "active", "web": "archived", "broken": "missing"}
    assert limited.retrieve("walrus")["evidence"][0]["repo"] == "gateway"
    assert limited.http.get("/api/repos/api").status_code == 404
    for name, note in (("web", "It is deployed by hand."), ("web", "Its logo must stay blue."), ("api", "It is slow.")):
        tenant.post("/api/memories", text=note, repo=name)
    assert tenant.post("/api/organisations/acme/prune") == {"deleted_repos": ["broken", "web"], "kept_notes": 2}
    assert tenant.post("/api/organisations/acme/prune") == {"deleted_repos": []}

    stored = str(rows(tenant, "SELECT t::text FROM git_credentials t")) + str(tenant.get("/api/organisations"))
    files = [*(stack.home / "logs").iterdir(), *(stack.home / "mirrors").glob("*/config")]
    assert not any(TOKEN in text or TOKEN.encode().hex() in text for text in (stored, *(f.read_text() for f in files)))
    removed = tenant.http.delete("/api/organisations/acme?delete_repos=true").json()
    assert removed == {"removed": "acme", "deleted_repos": ["api", "gateway"], "kept_notes": 1}
    assert rows(tenant, "SELECT 1 FROM git_credentials UNION SELECT 1 FROM pieces") == []


def test_a_gitlab_group_outlasts_a_rate_limit_and_no_bad_listing_loses_anything(tenant, forge, open_forge):
    for path in ("one/api", "two/api", "one-api"):
        forge.add(f"acme/{path}")
    forge.faults = [None, None, (429, {"Retry-After": 600})]
    add_organisation(tenant, forge, kind="gitlab")
    eventually(lambda: tenant.get("/api/organisations/acme")["state"] == "rate_limited")
    assert repos_by_name(tenant) == {}
    forge.requests.clear()
    end_pauses(tenant)
    sync(tenant)
    assert "page=2" in forge.requests[0][0]
    assert sorted(repos_by_name(tenant)) == ["acme-one-api", "one-api", "two-api"]

    elsewhere = {"Link": f'<{open_forge.url}/api/v4/groups/acme/projects>; rel="next"'}
    for faults in ([None, (500, {})], [(401, {})], [(200, elsewhere)], [(302, {"Location": open_forge.url})]):
        forge.faults = faults
        status = sync(tenant)
        assert status["state"] == "failed"
        assert status["repos"]["missing"] == 0
    assert tenant.http.post("/api/organisations/acme/prune").status_code == 409
    assert open_forge.requests == []

    forge.faults = [(200, {})]  # as for a token that has lost its rights
    assert sync(tenant)["repos"]["missing"] == 3
    assert sync(tenant)["repos"]["missing"] == 0


def test_githubs_secondary_limit_pauses_a_listing_and_keeps_its_pages(tenant, forge):
    for name in ("a", "b", "c"):
        forge.add(f"acme/{name}")
    forge.faults = [None, None, (403, {}, b'{"message": "You have exceeded a secondary rate limit."}')]
    add_organisation(tenant, forge)
    eventually(lambda: tenant.get("/api/organisations/acme")["state"] == "rate_limited")
    assert rows(tenant, "SELECT limited_until > now() + interval '30 seconds' FROM organisations") == [(True,)]
    forge.requests.clear()
    end_pauses(tenant)
    assert sync(tenant)["repos"]["total"] == 3
    assert "page=2" in forge.requests[0][0]


def test_any_other_refusal_is_given_in_the_forges_words(tenant, forge):
    forge.faults = [(403, {}, json.dumps({"message": f"{TOKEN} is not authorised for SAML."}).encode())]
    reply = tenant.http.post("/api/organisations", json={"url": f"{forge.url}/acme", "forge": "github", "token": TOKEN})
    assert reply.json()["detail"].endswith("(403): … is not authorised for SAML.")


def test_a_listing_has_a_repository_fetched_that_was_pushed_to(tenant, forge):
    hosted = forge.add("acme/api", code("walrus"), pushed_at="2026-01-01T00:00:00Z")
    add_organisation(tenant, forge)
    settled(tenant)
    pushed, hosted.pushed_at = hosted.git.commit(code("narwhal")), "2026-01-02T00:00:00Z"
    sync(tenant)
    assert tenant.get("/api/repos/api")["commit"] == pushed


def test_a_user_account_and_what_is_refused_at_once(tenant, forge):
    forge.user = "acme"
    forge.add("acme/notes")
    good = {"url": f"{forge.url}/acme", "forge": "github", "token": TOKEN}
    for change, cause in [
        ({"token": "wrong"}, "does not accept this token"),
        ({"url": f"{forge.url}/nobody"}, "does not exist"),
        ({"forge": None}, "Say which forge"),
        ({"url": f"http://me:{TOKEN}@{forge.host}/acme"}, "no credentials"),
        ({"include": ["\\"]}, "Invalid glob"),
    ]:
        reply = tenant.http.post("/api/organisations", json=good | change)
        assert reply.status_code == 400, reply.text
        assert cause in reply.text, reply.text
        assert TOKEN not in reply.text, reply.text
    assert tenant.member("writer").http.post("/api/organisations", json=good).status_code == 403

    add_organisation(tenant, forge)
    assert settled(tenant)["repos"]["total"] == 1
    assert any("/user/repos" in path for path, _ in forge.requests)


def test_a_listing_fills_the_quota_and_says_what_did_not_fit(stack, tenant, forge):
    for name in ("a", "b", "c"):
        forge.add(f"acme/{name}")
    as_owner(stack, "UPDATE tenants SET max_repos = 2 WHERE id = :id", id=tenant.id)
    add_organisation(tenant, forge)
    assert settled(tenant)["state"] == "listed"
    assert sorted(repos_by_name(tenant)) == ["a", "b"]
    assert "quota of repositories" in skipped(tenant)["acme/c"]

    as_owner(stack, "UPDATE tenants SET max_repos = 3 WHERE id = :id", id=tenant.id)
    assert sync(tenant)["repos"]["total"] == 3
    assert skipped(tenant) == {}


def test_a_grant_does_not_open_the_next_repository_at_the_same_url(tenant, forge):
    forge.add("acme/api", code("walrus"))
    add_organisation(tenant, forge)
    settled(tenant)
    limited, url = tenant.member("limited", "write", ["api"]), forge.clone_url("acme/api")
    forge.add("acme/api", code("narwhal"))  # deleted and made anew, and polled before any listing says so
    poll(tenant)
    eventually(lambda: repos_by_name(tenant).get("acme-api", {}).get("commit"))

    for path in ("/api/repos", "/api/coverage", "/api/index-plan"):
        assert limited.http.post(path, json={"source": url, "keep_scope": True}).status_code == 409
    limited.post("/api/repos/api/retry")
    settled(tenant)
    assert limited.get("/api/grep", pattern="narwhal", include_hist=True)["total_matched"] == 0
    assert limited.get("/api/grep", pattern="walrus")["total_matched"] == 1
    assert tenant.post("/api/index-plan", source=url, embed=False)["name"] == "acme-api"


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_grant_does_not_open_a_fork_that_has_taken_the_url(tenant, forge, tmp_path, kind):
    original = forge.add("acme/api", code("walrus")).git
    add_organisation(tenant, forge, kind=kind)
    settled(tenant)
    limited, url = tenant.member("limited", "write", ["api"]), forge.clone_url("acme/api")
    fork = forge.add("acme/api")
    fork.git = original.clone(tmp_path / "fork")
    fork.git.commit(code("narwhal"))

    assert limited.http.post("/api/coverage", json={"source": url}).status_code == 409
    poll(tenant)
    eventually(lambda: repos_by_name(tenant)["api"]["upstream"] == "missing")
    settled(tenant)
    assert limited.get("/api/grep", pattern="narwhal", include_hist=True)["total_matched"] == 0


def test_removing_an_organisation_does_not_follow_a_url_to_its_new_holder(tenant, open_forge):
    for name in ("api", "web", "docs"):
        open_forge.add(f"acme/{name}")
    add_organisation(tenant, open_forge)
    settled(tenant)
    open_forge.add("acme/api")
    open_forge.add("acme/web", fork=True)
    del open_forge.repos["acme/docs"]
    sync(tenant)
    tenant.delete("/api/organisations/acme")
    upstreams = {name: repo["upstream"] for name, repo in repos_by_name(tenant).items()}
    assert upstreams == {"api": "missing", "web": "missing", "docs": None, "acme-api": None}


@pytest.mark.full
def test_a_history_that_was_replaced_is_indexed_once_a_listing_confirms_it(tenant, forge):
    git = forge.add("acme/api", code("walrus")).git
    add_organisation(tenant, forge)
    settled(tenant)
    git.git("commit", "--amend", "--message", "Start again")
    forge.faults = [(500, {})]  # so that the forge does not say whose URL it is
    poll(tenant)
    eventually(lambda: tenant.get("/api/repos/api")["commit"] == git.head)


def test_only_an_admin_lifts_local_only(tenant, forge):
    forge.add("acme/vault", code("walrus"))
    add_organisation(tenant, forge, local_only=True)
    settled(tenant)
    writer, vault = tenant.member("writer"), {"source": forge.clone_url("acme/vault"), "embed": False}
    for change in ({"local_only": False}, {"name": "copy", "local_only": False}):
        assert writer.http.post("/api/repos", json=vault | change).status_code == 403
    assert writer.post("/api/repos", **vault)["local_only"]
    assert not tenant.index(vault["source"], local_only=False)["local_only"]


def test_a_question_to_very_many_repositories_goes_to_the_likeliest(tenant, forge):
    add_rows_for(tenant, *(f"idle{number}" for number in range(MAX_REPOS)))
    rows(tenant, "UPDATE repos SET upstream = 'archived' RETURNING id")  # so that no poll looks at them
    till = forge.add("acme/till", code("refund_expired_coupon")).git
    forge.add("acme/van", code("renew_expired_permit"))
    add_organisation(tenant, forge)
    settled(tenant)

    reply = tenant.retrieve("How are expired coupons refunded?", repos="*")
    assert reply["evidence"][0]["repo"] == "till"
    assert reply["warnings"][0].endswith("were asked: till, van.")
    nothing = tenant.retrieve("penguins", repos="*")
    assert nothing["evidence"] == []
    assert nothing["warnings"][0].endswith("none.")
    limited = tenant.member("limited", "read", [name for name in repos_by_name(tenant) if name != "till"])
    assert "till" not in str(limited.retrieve("expired coupon", repos="*"))
    assert [repo["name"] for repo in tenant.get("/api/repos", search="ACME/T")["repos"]] == ["till"]

    till.commit(code("count_penguins"))
    tenant.index(forge.clone_url("acme/till"))
    poll(tenant)
    eventually(lambda: tenant.retrieve("penguins", repos="*")["evidence"])
    assert list(tenant.retrieve("coupon", repos="*")["commit_by_repo"]) == []


@pytest.mark.full
def test_the_commands(tenant, forge):
    def run(*args):
        done = tenant.cli(*args, env={"FORGE_TOKEN": TOKEN})
        assert done.returncode == 0, done.stderr
        return done.stdout

    forge.add("acme/api", code("walrus"))
    forge.add("acme/broken", status=404)
    added = run("org", "add", f"{forge.url}/acme", "--forge", "github", "--token-env", "FORGE_TOKEN", "--no-embed")
    assert "1 of 2 repos searchable" in added
    assert "broken: tip failed" in added
    assert "broken" in run("jobs", "retry", "--org", "acme")
    assert json.loads(run("org", "update", "acme", "--exclude", "broken", "--json"))["repos"]["excluded"] == 1
    assert "deleted broken" in run("org", "sync", "acme", "--prune")
    assert f"{tenant.stack.url}/webhooks/" in run("webhook", "set", "--org", "acme")
    assert forge.url in run("credentials", "set", forge.url, "--token-env", "FORGE_TOKEN")
    run("remove", "api")
    assert "It was removed" in run("org", "sync", "acme")
    assert "1 of 1 repo searchable" in run("org", "update", "acme", "--restore-removed")
    assert "its repositories stay" in run("org", "remove", "acme")
    assert "api: 1 commit" in run("status")


@pytest.mark.full
@pytest.mark.long
def test_200_repositories_of_which_one_is_broken(tenant, forge):
    forge.page_size = 100
    for number in range(200):
        forge.add(f"acme/r{number}", code(f"walrus_{number}"), status=404 if number == 7 else None)
    add_organisation(tenant, forge)

    counts = settled(tenant, secs=900)["repos"]
    assert (counts["searchable"], counts["failed"]) == (199, 1)
    assert tenant.retrieve("walrus", repo="r199")["evidence"][0]["symbol"] == "walrus_199"
    assert tenant.retrieve("Where is walrus_150?", repos="*")["evidence"][0]["repo"] == "r150"
    begun = "SELECT {}(claimed_at) FROM jobs WHERE kind = '{}'"
    assert rows(tenant, begun.format("max", "tip")) < rows(tenant, begun.format("min", "history"))
