"""An organisation on a real Gitea is listed, indexed and followed by its webhook."""

import pytest

from tests.harness import eventually
from tests.ingest.forges.checking import BILLING, DEFECT, SHOP
from tests.ingest.forges.gitea import ADMIN, Gitea
from tests.ingest.forges.steps import code, repos_by_name, settled
from tests.repositories import GitRepo

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def gitea():
    with Gitea(page_size=2) as running:
        yield running


def test_a_pull_request_gets_its_status_and_one_comment_which_a_push_updates(stack, tenant, gitea, repo):
    gitea.add_organisation("shops")
    repo.commit({"billing.py": BILLING.format("invoice"), "shop.py": SHOP})
    gitea.add_repo("shops/shop", repo)
    token = gitea.token("read:organization", "write:repository", "write:issue")
    tenant.post("/api/organisations", url=f"{gitea.url}/shops", forge="gitea", token=token, embed=False)
    settled(tenant, "shops")
    hook = tenant.post("/api/organisations/shops/webhook")
    gitea.add_webhook("shops", stack.url + hook["path"], hook["secret"], ("push", "pull_request", "pull_request_sync"))
    tenant.cli("report", "checks", "shops", "on")

    def outcome(commit, number):
        eventually(lambda: any(commit[:12] in each for each in comments(number)))
        return gitea.api("GET", f"/repos/shops/shop/commits/{commit}/status")["state"]

    def comments(number):
        return [each["body"] for each in gitea.api("GET", f"/repos/shops/shop/issues/{number}/comments")]

    repo.switch("reason", "main")
    broken = repo.commit(DEFECT)
    gitea.push("shops/shop", repo, "reason")
    gitea.api("POST", "/repos/shops/shop/pulls", title="Ask for a reason", head="reason", base="main")
    assert outcome(broken, 1) == "failure"
    assert "call-mismatch" in comments(1)[0]

    mended = repo.commit({"shop.py": SHOP.replace("refund(order)", "refund(order, 'late')")})
    gitea.push("shops/shop", repo, "reason")
    assert outcome(mended, 1) == "success"
    assert len(comments(1)) == 1

    gitea.api("POST", "/repos/shops/shop/forks", name="shop")
    repo.switch("outside", "main")
    from_fork = repo.commit(DEFECT | code("carpenter"))
    gitea.push(f"{ADMIN}/shop", repo, "outside")
    gitea.api("POST", "/repos/shops/shop/pulls", title="From a fork", head=f"{ADMIN}:outside", base="main")
    assert outcome(from_fork, 2) == "failure"
    assert tenant.get("/api/grep", pattern="carpenter", all_branches=True)["total_matched"] == 0


def test_private_repositories_are_indexed_and_a_webhook_brings_each_push(stack, tenant, gitea, tmp_path):
    gitea.add_organisation("acme")
    checkouts = {name: GitRepo(tmp_path / name) for name in ("api", "web", "docs")}
    for name, git in checkouts.items():
        git.commit(code(f"{name}_walrus"))
        gitea.add_repo(f"acme/{name}", git)
    token = gitea.token("read:organization", "read:repository")

    tenant.post("/api/organisations", url=f"{gitea.url}/acme", forge="gitea", token=token, embed=False)
    assert settled(tenant)["repos"]["searchable"] == 3

    hook = tenant.post("/api/organisations/acme/webhook")
    gitea.add_webhook("acme", stack.url + hook["path"], hook["secret"])
    pushed = checkouts["api"].commit(code("carpenter"))
    gitea.push("acme/api", checkouts["api"])
    eventually(lambda: tenant.get("/api/organisations/acme")["webhook_delivered_at"])
    eventually(lambda: repos_by_name(tenant)["api"]["commit"] == pushed)
    assert tenant.retrieve("carpenter", repo="api")["evidence"][0]["symbol"] == "carpenter"

    gitea.add_repo("acme/new", checkouts["web"])
    eventually(lambda: "new" in repos_by_name(tenant))
