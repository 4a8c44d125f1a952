"""Webhooks, polling, questions after a commit, and what becomes of jobs."""

import base64
import hmac
import json
import subprocess
import threading
import time
from urllib.parse import urlencode

import httpx
import pytest

from tests.clients import Tenant
from tests.harness import eventually
from tests.ingest.forges.steps import add_organisation, allow, code, poll, repos_by_name, settled
from tests.ingest.stored import rows
from tests.standins.forge import github_headers


def deliver(stack, path, body, headers):
    return httpx.post(stack.url + path, content=body, headers=headers, trust_env=False, timeout=60)


def gitlab_headers(key, body, sent_at):
    signature = base64.b64encode(hmac.digest(key, f"7.{sent_at}.".encode() + body, "sha256")).decode()
    return {"webhook-id": "7", "webhook-timestamp": str(sent_at), "webhook-signature": f"v1,old v1,{signature}"}


def tip_rounds(tenant):
    return rows(tenant, "SELECT round FROM jobs WHERE kind = 'tip'")[0][0]


def test_only_a_signed_delivery_has_the_stored_url_fetched(stack, tenant, forge, open_forge):
    hosted, key = forge.add("acme/api", code("walrus")), b"k" * 32
    add_organisation(tenant, forge)
    settled(tenant)
    secret = f"whsec_{base64.b64encode(key).decode()}"
    path = tenant.post("/api/organisations/acme/webhook", secret=secret)["path"]
    payload = {"repository": {"id": hosted.id, "clone_url": open_forge.clone_url("x")}}
    body, form = json.dumps(payload).encode(), urlencode({"payload": json.dumps(payload)}).encode()
    large = json.dumps(payload | {"commits": ["x" * 2**21]}).encode()

    refusals = [
        deliver(stack, path, body, {}),
        deliver(stack, path, body, github_headers("wrong", body)),
        deliver(stack, path, body + b" ", github_headers(secret, body)),
        deliver(stack, path, body, {"X-Gitlab-Token": "wrong"}),
        deliver(stack, path, body, gitlab_headers(key, body, int(time.time()) - 3600)),
        deliver(stack, f"/webhooks/{'0' * 32}", body, github_headers(secret, body)),
    ]
    assert {(reply.status_code, reply.text) for reply in refusals} == {(401, refusals[0].text)}
    assert tip_rounds(tenant) == 1

    pushed = hosted.git.commit(code("narwhal"))
    signed = [(each, github_headers(secret, each)) for each in (body, form, large)]
    signed += [(body, {"X-Gitlab-Token": secret}), (body, gitlab_headers(key, body, int(time.time())))]
    assert [deliver(stack, path, *each).status_code for each in signed] == [202] * 5
    assert tip_rounds(tenant) >= 6
    assert tenant.settled("api")["commit"] == pushed
    assert open_forge.requests == []

    own = tenant.post("/api/repos/api/webhook")
    pushed = hosted.git.commit(code("beluga"))
    assert deliver(stack, own["path"], b"{}", github_headers(own["secret"], b"{}")).status_code == 202
    assert tenant.settled("api")["commit"] == pushed


def test_polling_does_nothing_until_a_ref_moves_and_widens_no_scope(tenant, open_forge):
    git = open_forge.add("acme/api", code("first")).git
    git.commit(code("second"))
    before = tenant.index(open_forge.clone_url("acme/api"), max_commits=1)
    poll(tenant)
    eventually(lambda: tenant.get("/api/repos/api")["checked_at"] != before["checked_at"])
    assert tip_rounds(tenant) == 1

    git.commit(code("third"))
    pushed = git.commit(code("fourth"))
    poll(tenant)
    eventually(lambda: tenant.get("/api/repos/api")["commit"] == pushed)
    assert tenant.settled("api")["commits"] == 3

    open_forge.repos.clear()
    poll(tenant)
    assert eventually(lambda: (status := tenant.get("/api/repos/api"))["check_error"] and status)["pending"] == 0
    assert "may be out of date" in tenant.retrieve("fourth")["warnings"][-1]


def test_a_new_default_branch_on_the_host_is_followed(tenant, open_forge):
    git = open_forge.add("acme/api", code("walrus")).git
    tenant.index(open_forge.clone_url("acme/api"))
    git.git("checkout", "-b", "trunk")
    pushed = git.commit(code("narwhal"))
    poll(tenant)
    assert tenant.settled("api")["commit"] == pushed


def test_a_question_sees_the_last_commit_of_a_local_repository(tenant, repo):
    repo.commit(code("first"))
    tenant.index(repo)
    reader = tenant.member("reader", "read")

    def sees(ask, commit):
        # On a slow machine a question stops waiting, but then it says so.
        reply = ask()
        assert commit in (reply["commit"], *reply.get("commit_by_repo", {}).values()) or reply["warnings"]
        return tenant.settled("project")["commit"] == commit

    assert sees(lambda: reader.retrieve("second"), repo.commit(code("second")))
    assert sees(lambda: reader.get("/api/grep", pattern="third"), repo.commit(code("third")))
    assert sees(lambda: reader.retrieve("fourth", repos="*"), repo.commit(code("fourth")))
    commit = repo.commit(code("fifth"))
    assert reader.http.post("/api/report-estimate", json={"range": commit}).is_success
    rounds = tip_rounds(tenant)
    repo.git("pack-refs", "--all")
    reader.retrieve("fourth")
    assert tip_rounds(tenant) == rounds


def test_a_read_key_cannot_have_a_stash_indexed(tenant, repo):
    repo.commit(code("first"))
    tenant.index(repo)
    repo.write(code("unfinished"))
    repo.git("stash")
    tenant.member("reader", "read").index(repo, keep_scope=True, first="stash")
    assert tenant.post("/api/known-commits", commits=[repo.git("rev-parse", "stash")]) == {"commits": []}


def test_slow_fetches_hold_up_no_one_and_stop_when_cancelled(stack, tenant, open_forge, repo):
    stall = threading.Event()
    hosted = [open_forge.add(f"acme/r{number}", stall=stall) for number in range(5)]
    pushed = hosted[0].git.commit(code("walrus"))
    add_organisation(tenant, open_forge)
    eventually(lambda: sum("info/refs" in path for path, _ in open_forge.requests) == 5)
    repo.commit(code("small"))
    assert Tenant(stack).index(repo)["commits"] == 1

    for name in repos_by_name(tenant):
        assert tenant.post(f"/api/repos/{name}/cancel")["jobs"][0]["state"] == "cancelled"
    eventually(lambda: all(each.hang_ups for each in hosted))
    stall.set()
    poll(tenant)
    assert [each["jobs"][0]["state"] for each in repos_by_name(tenant).values()] == ["cancelled"] * 5

    hosted[0].status = 503
    tenant.post("/api/repos/r0/retry")
    job = eventually(lambda: (job := tenant.get("/api/repos/r0")["jobs"][0])["error"] and job)
    assert job["state"] in ("queued", "running")
    assert "503" in job["error"]
    hosted[0].status = None
    assert tenant.settled("r0")["commit"] == pushed


@pytest.mark.full
def test_a_deleted_repository_leaves_no_mirror_and_no_judged_answer(stack, tenant, open_forge):
    open_forge.add("acme/api", code("walrus"))
    tenant.index(open_forge.clone_url("acme/api"))
    rows(tenant, "INSERT INTO judge_answers (digest, source) VALUES ('x', 'model') RETURNING 1")
    [mirror] = (stack.home / "mirrors").glob(f"{tenant.id}-*.git")
    rows(tenant, "DELETE FROM repos RETURNING id")  # as if by another worker

    assert rows(tenant, "SELECT 1 FROM judge_answers") == []
    eventually(lambda: not mirror.exists())


@pytest.mark.full
def test_a_repository_carries_on_in_another_pool_which_fetches_its_own_mirror(stack, tenant, open_forge, tmp_path):
    git = open_forge.add("acme/api", code("first")).git
    git.commit(code("second"))
    tenant.index(open_forge.clone_url("acme/api"))
    allow(tenant, hosts=[open_forge.host])
    pool = f"pool-{tenant.id}"
    with tenant.db() as db:  # as if it had been moved half-way through its history
        db.exec_driver_sql("UPDATE repos SET pool = %s", (pool,))
        db.exec_driver_sql("UPDATE commits SET state = 'pending'")
        db.exec_driver_sql("UPDATE jobs SET state = 'queued' WHERE kind = 'history'")

    env = {"GYRUS_DATABASE_URL": stack.database_url, "GYRUS_REDIS_URL": stack.redis_url, "GYRUS_HOME": tmp_path}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with stack.popen("serve", "ingest", "--pool", pool, env=env, **quiet) as worker:
        try:
            tenant.settled("api")
        finally:
            worker.kill()
    assert rows(tenant, "SELECT state FROM commits") == [("done",), ("done",)]
    assert len(list((tmp_path / "mirrors").glob("*.git"))) == 1
