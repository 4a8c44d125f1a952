"""One question over several repositories."""

import json

import pytest

from gyrus_shared.messages.retrieve import MAX_REPOS, NOTHING_FITS
from tests.clients import Tenant
from tests.gateway.access.steps import add_rows_for
from tests.repositories import GitRepo
from tests.retrieve.shop import SHOP
from tests.retrieve.workers import move, own_worker

QUESTION = "How is the discount of an expired coupon applied?"


@pytest.fixture
def heads(tenant, tmp_path):
    """`till` answers the question. `van` only shares a word with it, and starts a year later."""
    till, van = GitRepo(tmp_path / "till"), GitRepo(tmp_path / "van")
    till.commit({path: SHOP[path] for path in SHOP if path.startswith("shop/")}, "Refuse an expired coupon")
    permit = "def renew_permit(van):\n    return van.permit.expired\n"
    van.commit({"route.go": SHOP["courier/route.go"], "permit.py": permit}, hours=24 * 365)
    for repo in (till, van):
        tenant.index(repo)
    return {"till": till.head, "van": van.head}


def test_scores_compare_and_the_budget_is_shared(tenant, heads):
    reply = tenant.retrieve(QUESTION, repos=["van", "till"])
    assert (reply["commit"], reply["commit_by_repo"]) == (None, heads)
    assert reply["evidence"] == tenant.retrieve(QUESTION, repos="*")["evidence"]
    best = {e["repo"]: e["score"] for e in reversed(reply["evidence"])}
    assert best["till"] > 2 * best["van"]
    assert best["van"] == tenant.retrieve(QUESTION, repo="van")["evidence"][0]["score"]
    assert tenant.retrieve("Which stop does the van drive to next?", repos="*")["evidence"][0]["repo"] == "van"

    small = tenant.retrieve("expired", repos="*", max_chars=360)
    assert 0 < sum(len(e["code"]) for e in small["evidence"]) <= 360
    assert {found["repo"] for found in small["evidence"] + small["leads"]} == {"till", "van"}


def test_commits_name_their_repository(tenant, heads):
    commit = tenant.retrieve("Why is an expired coupon refused?", repos="*")["commits"][0]
    assert (commit["repo"], commit["commit"]) == ("till", heads["till"])


def test_nothing_fits_is_said_once_and_only_if_it_holds_for_all(tenant, heads):
    assert tenant.retrieve("penguins", repos="*")["warnings"].count(NOTHING_FITS) == 1
    assert NOTHING_FITS not in tenant.retrieve("coupon", repos="*")["warnings"]


def test_a_repository_with_no_commit_at_the_date_is_left_out(tenant, heads):
    reply = tenant.retrieve(QUESTION, repos="*", at="2024-01-01")
    assert reply["commit_by_repo"] == {"till": heads["till"]}
    assert reply["warnings"][-1].startswith("van was left out. van has no indexed commit")


def test_a_repository_that_is_not_indexed_yet_keeps_no_other_waiting(tenant, repo):
    repo.commit({"a.py": "def walrus():\n    return 1\n"})
    tenant.index(repo)
    add_rows_for(tenant, "new")
    for reply in (tenant.retrieve("walrus", repos="*"), tenant.get("/api/grep", pattern="walrus", repos="*")):
        assert [*reply["commit_by_repo"]] == ["project"]
        assert any(warning.startswith("new was left out") for warning in reply["warnings"])


def test_bad_requests_name_their_cause(stack, tenant, heads):
    for asker, fields, status, words in [
        (tenant, {"repos": "*", "at": "main"}, 422, "must be a date"),
        (tenant, {"repos": "*", "from_commit": heads["van"]}, 422, "must be a date"),
        (tenant, {"repos": "*", "repo": "van"}, 422, "not both"),
        (tenant, {"repos": []}, 422, "at least 1"),
        (tenant, {"repos": "till"}, 422, "list"),
        (tenant, {"repos": [f"r{n}" for n in range(MAX_REPOS + 1)]}, 422, f"at most {MAX_REPOS}"),
        (tenant, {"repos": ["till", "lorry"]}, 404, "'lorry'"),
        (tenant, {"repo": "till", "from_commit": "nowhere"}, 404, "Unknown revision"),
        (Tenant(stack), {"repos": ["till"]}, 404, "'till'"),
        (Tenant(stack), {"repos": "*"}, 404, "No repository"),
    ]:
        response = asker.http.post("/api/retrieve", json={"question": QUESTION, **fields})
        assert response.status_code == status, response.text
        assert words in response.json()["detail"], response.text


def test_each_repository_is_searched_in_its_own_pool(tenant, heads):
    together = tenant.retrieve(QUESTION, repos="*")
    with own_worker(tenant, only="van"):
        assert tenant.retrieve(QUESTION, repos="*")["evidence"] == together["evidence"]
    move(tenant, "unstaffed", "van")
    reply = tenant.retrieve(QUESTION, repos="*")
    assert list(reply["commit_by_repo"]) == ["till"]
    assert "van was left out. The retrieve service is down: pool 'unstaffed'" in reply["warnings"][-1]


def test_the_command_takes_several_repositories(tenant, heads):
    named = json.loads(tenant.cli("retrieve", QUESTION, "--repo", "till", "--repo", "van", "--json").stdout)
    assert named["commit_by_repo"] == heads
    shown = tenant.cli("retrieve", "Why is an expired coupon refused?", "--all").stdout
    assert shown.startswith("till: shop/pricing.py\n")
    assert f"Commits\ntill: {heads['till'][:12]}" in shown
    assert tenant.cli("retrieve", QUESTION, "--all", "--repo", "van").returncode == 2


def test_from_narrows_the_commits(tenant, repo):
    first = repo.commit({"a.py": "def retry():\n    return 1\n"}, "Retry once")
    second = repo.commit({"a.py": "def retry():\n    return 2\n"}, "Retry twice")
    tenant.index(repo)
    question = "Why do we retry?"
    assert {commit["commit"] for commit in tenant.retrieve(question)["commits"]} == {first, second}
    narrowed = json.loads(tenant.cli("retrieve", question, "--from", "HEAD~1", "--json", cwd=repo.path).stdout)
    assert [commit["commit"] for commit in narrowed["commits"]] == [second]
