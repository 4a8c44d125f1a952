"""Times how soon a pull request on a real Gitea has its comment, from the end of `git push`.

python -m benchmarks.pull_requests CLONE [--pushes N]

It needs `gitea` on PATH. The pushes to a copy of CLONE in turn plant a defect and mend it. No model is used.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.clients import Tenant
from tests.harness import Stack, eventually
from tests.ingest.forges.checking import BILLING, DEFECT, SHOP
from tests.ingest.forges.gitea import Gitea
from tests.ingest.forges.steps import settled
from tests.repositories import GitRepo

PATH = "acme/shop"
SOUND = {"billing.py": BILLING.format("invoice"), "shop.py": SHOP}


def follow(stack: Stack, gitea: Gitea, repo: GitRepo) -> None:
    gitea.add_organisation("acme")
    gitea.add_repo(PATH, repo)
    tenant, token = Tenant(stack), gitea.token("read:organization", "write:repository", "write:issue")
    tenant.post("/api/organisations", url=f"{gitea.url}/acme", forge="gitea", token=token, embed=False)
    settled(tenant)
    tenant.settled("shop")
    hook = tenant.post("/api/organisations/acme/webhook")
    gitea.add_webhook("acme", stack.url + hook["path"], hook["secret"], ("push", "pull_request", "pull_request_sync"))
    tenant.post("/api/organisations/acme/checks")


def seconds_to_comment(gitea: Gitea, repo: GitRepo, number: int) -> float:
    """The first push opens the pull request."""
    commit = repo.commit(SOUND if number % 2 else DEFECT)
    gitea.push(PATH, repo, "change")
    pushed = time.perf_counter()
    if not number:
        gitea.api("POST", f"/repos/{PATH}/pulls", title="Ask for a reason", head="change", base="main")
    eventually(lambda: commit[:12] in json.dumps(gitea.api("GET", f"/repos/{PATH}/issues/1/comments")))
    return round(time.perf_counter() - pushed, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--pushes", type=int, default=9)
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as folder,
        Stack(Path(folder, "home")) as stack,
        Gitea() as gitea,
    ):
        repo = GitRepo(args.clone.resolve()).clone(Path(folder, "shop"))
        repo.git("checkout", "--quiet", "-B", "main")
        repo.commit(SOUND)
        follow(stack, gitea, repo)
        repo.switch("change", "main")
        seconds = [seconds_to_comment(gitea, repo, number) for number in range(args.pushes)]
    load = round(os.getloadavg()[0], 1)
    print(json.dumps({"seconds": seconds, "median": statistics.median(seconds), "load_average": load}))


if __name__ == "__main__":
    main()
