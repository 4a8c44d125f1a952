"""A service that is down gives a clear error, and accepted work is not lost."""

import os
import signal

import httpx
from redis import Redis

from tests.harness import eventually
from tests.ingest.stored import rows


def is_healthy(stack):
    return httpx.get(f"{stack.url}/health", trust_env=False).is_success


def test_a_pool_with_no_worker_is_named_at_once(tenant, repo):
    repo.commit({"a.py": "A = 1\n"})
    tenant.index(repo)
    rows(tenant, "UPDATE repos SET pool = 'unserved' RETURNING id")

    done = tenant.cli("retrieve", "anything")
    assert done.returncode == 1
    assert "The retrieve service is down: pool 'unserved' has no worker" in done.stderr


def test_a_call_that_dies_with_its_worker_is_sent_again_or_refused(stack, tenant, repo):
    commit = repo.commit({"a.py": "def answer():\n    return 42\n"})
    tenant.index(repo)
    os.kill(stack.pid("retrieve"), signal.SIGKILL)

    reply = tenant.http.post("/api/retrieve", json={"question": "answer"})
    assert reply.is_success or (reply.status_code, "retrieve service is down" in reply.text) == (503, True)
    reply = eventually(lambda: (r := tenant.http.post("/api/retrieve", json={"question": "answer"})).is_success and r)
    assert reply.json()["commit"] == commit


def test_emptying_redis_loses_no_job(stack, tenant, repo):
    for number in range(3):
        repo.commit({"a.py": f"A = {number}\n"})
    tenant.post("/api/repos", source=str(repo.path), embed=False)
    with Redis.from_url(stack.redis_url) as redis:
        redis.flushall()

    assert tenant.settled("project")["commits"] == 3
    eventually(lambda: is_healthy(stack))
    assert tenant.retrieve("A")["commit"] == repo.head


def test_every_service_has_metrics_and_the_gateways_port_does_not(stack, tenant, repo):
    repo.commit({"a.py": "def answer():\n    return 42\n"})
    tenant.index(repo)
    tenant.retrieve("answer")

    expected = {
        "gateway": 'gyrus_http_requests_total{route="retrieve",status="200"}',
        "ingest": 'gyrus_ingest_commits_total{state="done"}',
        "retrieve": 'gyrus_calls_total{call="retrieve.retrieve",status="200"}',
    }
    for service, sample in expected.items():
        assert sample in httpx.get(stack.metrics_url(service), trust_env=False).text
    assert tenant.http.get("/metrics").status_code == 404
