"""An organisation is listed, indexed and followed."""

import json

import pytest

from tests.clients import Tenant
from tests.forges.steps import TOKEN, add_organisation, code, repos_by_name, settled, skipped, sync
from tests.ingest.stored import rows
from tests.stack.harness import eventually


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
    assert tenant.post("/api/organisations/acme/prune") == {"deleted_repos": ["broken", "web"]}

    stored = str(rows(tenant, "SELECT t::text FROM git_credentials t")) + str(tenant.get("/api/organisations"))
    files = [*(stack.home / "logs").iterdir(), *(stack.home / "mirrors").glob("*/config")]
    assert not any(TOKEN in text or TOKEN.encode().hex() in text for text in (stored, *(f.read_text() for f in files)))
    assert tenant.http.delete("/api/organisations/acme?delete_repos=true").json()["deleted_repos"] == ["api", "gateway"]
    assert rows(tenant, "SELECT 1 FROM git_credentials UNION SELECT 1 FROM pieces") == []


def test_a_gitlab_group_outlasts_a_rate_limit_and_no_bad_listing_loses_anything(tenant, forge, open_forge):
    for path in ("one/api", "two/api", "one-api"):
        forge.add(f"acme/{path}")
    forge.faults = [None, None, (429, {"Retry-After": 600})]
    add_organisation(tenant, forge, kind="gitlab")
    eventually(lambda: tenant.get("/api/organisations/acme")["state"] == "rate_limited")
    assert repos_by_name(tenant) == {}
    forge.requests.clear()
    rows(tenant, "UPDATE organisations SET limited_until = now() RETURNING id")
    sync(tenant)
    assert "page=2" in forge.requests[0][0]
    assert sorted(repos_by_name(tenant)) == ["acme-one-api", "one-api", "two-api"]

    elsewhere = {"Link": f'<{open_forge.url}/api/v4/groups/acme/projects>; rel="next"'}
    for faults in ([None, (500, {})], [(401, {})], [(200, elsewhere)], [(302, {"Location": open_forge.url})]):
        forge.faults = faults
        status = sync(tenant)
        assert (status["state"], status["repos"]["missing"]) == ("failed", 0)
    assert tenant.http.post("/api/organisations/acme/prune").status_code == 409
    assert open_forge.requests == []

    forge.faults = [(200, {})]  # as for a token that has lost its rights
    assert sync(tenant)["repos"]["missing"] == 3
    assert sync(tenant)["repos"]["missing"] == 0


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
        assert (reply.status_code, cause in reply.text, TOKEN in reply.text) == (400, True, False), reply.text
    assert tenant.member("writer").http.post("/api/organisations", json=good).status_code == 403

    add_organisation(tenant, forge)
    assert settled(tenant)["repos"]["total"] == 1
    assert any("/user/repos" in path for path, _ in forge.requests)


@pytest.mark.full
def test_the_commands(tenant, forge):
    def run(*args):
        done = tenant.cli(*args, env={"FORGE_TOKEN": TOKEN})
        assert done.returncode == 0, done.stderr
        return done.stdout

    forge.add("acme/api", code("walrus"))
    forge.add("acme/broken", status=404)
    added = run("org", "add", f"{forge.url}/acme", "--forge", "github", "--token-env", "FORGE_TOKEN", "--no-embed")
    assert ("1 of 2 repos searchable" in added, "broken: tip failed" in added) == (True, True)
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
    begun = "SELECT {}(claimed_at) FROM jobs WHERE stage = '{}'"
    assert rows(tenant, begun.format("max", "tip")) < rows(tenant, begun.format("min", "history"))
