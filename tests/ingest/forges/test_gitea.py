"""An organisation on a real Gitea is listed, indexed and followed by its webhook."""

import pytest

from tests.harness import eventually
from tests.ingest.forges.gitea import Gitea
from tests.ingest.forges.steps import code, repos_by_name, settled
from tests.repositories import GitRepo

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def gitea():
    with Gitea(page_size=2) as running:
        yield running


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
