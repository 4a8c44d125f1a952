"""What the tests of checks on pull requests have in common."""

import json

from tests.harness import eventually
from tests.ingest.forges.steps import add_organisation, settled
from tests.ingest.stored import rows
from tests.standins.forge import github_headers
from tests.standins.pull_requests import Pull

BILLING = "def refund({}):\n    return invoice\n"
SHOP = "from billing import refund\n\n\ndef cancel(order):\n    return refund(order)\n"
DEFECT = {"billing.py": BILLING.format("invoice, reason")}


class Team:
    """An organisation with one repository, whose pull requests are checked."""

    def __init__(self, tenant, forge, kind="github"):
        self.tenant, self.kind, self.posted = tenant, kind, forge.pull_requests
        self.hosted = forge.add("acme/shop", {"billing.py": BILLING.format("invoice"), "shop.py": SHOP})
        add_organisation(tenant, forge, kind=kind)
        settled(tenant)
        self.hook = tenant.post("/api/organisations/acme/webhook")
        tenant.post("/api/organisations/acme/checks")

    def push(self, files, message="Change", **facts):
        git, is_first = self.hosted.git, self.posted.pull is None
        git.git("checkout", "--quiet", "--detach", "main" if is_first else self.posted.pull.head)
        head = git.commit(files, message)
        git.switch("main")
        self.posted.pull = pull = Pull(head, **facts) if is_first else self.posted.pull
        pull.head = head
        for ref in ("refs/pull/1/head", "refs/merge-requests/1/head", *([] if pull.is_from_fork else ["refs/heads/x"])):
            git.git("update-ref", ref, head)
        self.deliver()
        return head

    def deliver(self):
        if self.kind == "github":
            body = json.dumps({"number": 1, "repository": {"id": self.hosted.id}}).encode()
            headers = github_headers(self.hook["secret"], body, "pull_request")
        else:
            body = json.dumps({"object_attributes": {"iid": 1}, "project": {"id": self.hosted.id}}).encode()
            headers = {"X-Gitlab-Event": "Merge Request Hook", "X-Gitlab-Token": self.hook["secret"]}
        self.tenant.http.post(self.hook["path"], content=body, headers=headers).raise_for_status()

    def checked(self):
        waiting = "SELECT 1 FROM jobs WHERE kind = 'pull_request' AND state = 'queued'"
        eventually(lambda: not rows(self.tenant, waiting))
        return next(iter(self.tenant.get("/api/organisations/acme/checks")["recent"]), None)

    @property
    def states(self):
        return [status["state"] for status in self.posted.statuses]

    @property
    def comments(self):
        return list(self.posted.pull.comments.values())
