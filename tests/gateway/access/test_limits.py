"""Rates, quotas, and the size of a request."""

import http.client
import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from redis import Redis
from sqlalchemy.exc import DBAPIError

from gyrus_gateway.request_limits import MAX_NESTING, is_too_deep
from tests.clients import Tenant
from tests.gateway.access.steps import add_rows_for, mint, names, status
from tests.harness import eventually


def refusal(client):
    reply = client.http.get("/api/me")
    assert reply.status_code == 429
    return reply.json()["detail"], int(reply.headers["Retry-After"])


def test_a_keys_rate_binds_that_key_alone_and_is_audited_once(tenant):
    ana = mint(tenant, "ana", requests_per_minute=2)
    with ThreadPoolExecutor(6) as threads:
        assert sorted(threads.map(lambda _: status(ana, "GET", "/api/me"), range(6))) == [200] * 2 + [429] * 4
    detail, seconds = refusal(ana)
    assert "key may make 2 requests a minute" in detail
    assert 1 <= seconds <= 30
    assert [entry["status"] for entry in tenant.get("/api/audit", failed=True)["entries"]] == [429]


@pytest.mark.parametrize(("quota", "longest"), [("minute", 30), ("day", 86_400)])
def test_a_tenants_keys_share_its_quota(stack, operator, tenant, quota, longest):
    operator.patch(f"/api/operator/tenants/{tenant.name}", **{f"requests_per_{quota}": 2})
    for name in ("ana", "bo"):
        tenant.member(name).get("/api/me")
    detail, seconds = refusal(tenant)
    assert f"tenant may make 2 requests a {quota}" in detail
    assert 1 <= seconds <= longest
    Tenant(stack).get("/api/me")


def test_the_command_waits_out_a_short_limit_and_not_a_long_one(stack, tenant):
    ana, bo = mint(tenant, "ana", requests_per_minute=60), mint(tenant, "bo", requests_per_minute=1)
    with Redis.from_url(stack.redis_url) as redis:  # a full bucket, and dated ahead so that it cannot drain early
        bucket = {"level": 60, "at": (redis.time()[0] + 3600) * 1000}
        for key in (ana, bo):
            redis.hset(f"gyrus:limit:{tenant.id}:key:{key.key_id}", mapping=bucket)
        assert "Try again in 60 s" in bo.cli("admin", "whoami").stderr
        with stack.popen("admin", "whoami", env={"GYRUS_API_KEY": ana.key}) as command:
            eventually(lambda: redis.exists(f"gyrus:limit:{tenant.id}:refused:{ana.key_id}"))
            redis.delete(f"gyrus:limit:{tenant.id}:key:{ana.key_id}")
            assert command.communicate()[0].startswith("ana in tenant")


def test_the_quota_of_repositories_holds_on_every_path(operator, tenant, repo):
    repo.commit({"a.py": "A = 1\n"})
    operator.patch(f"/api/operator/tenants/{tenant.name}", max_repos=2)
    tenant.index(repo)

    def add(name):
        try:
            add_rows_for(tenant, name)
        except DBAPIError as error:
            assert "quota of repositories" in str(error)  # noqa: PT017

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, "abcd"))
    assert len(names(tenant)) == 2
    reply = tenant.http.post("/api/repos", json={"source": str(repo.path), "name": "third"})
    assert reply.status_code == 429
    assert reply.headers["Retry-After"] == "3600"
    assert "quota" in reply.text
    tenant.index(repo)  # an update adds none


def test_the_quota_of_keys_counts_the_active_ones(operator, tenant):
    operator.patch(f"/api/operator/tenants/{tenant.name}", max_keys=2)
    ana = mint(tenant, "ana")
    assert status(tenant, "POST", "/api/keys", member="bo") == 429
    tenant.delete(ana.path)
    mint(tenant, "bo")


def test_a_body_that_is_declared_too_large_is_refused_unread(stack):
    connection = http.client.HTTPConnection(urlsplit(stack.url).netloc, timeout=60)
    connection.request("POST", "/api/retrieve", headers={"Content-Length": str(2**30)})
    assert connection.getresponse().status == 413
    connection.close()


def test_what_is_past_a_limit_is_refused(tenant):
    assert tenant.http.post("/api/retrieve", content=(b" " * 2**16 for _ in range(17))).status_code == 413
    assert tenant.http.get("/api/grep", params={"pattern": "x" * 2**15}).status_code == 414
    for path in ("/api/keys", "/api/members", "/api/audit", "/api/repos"):
        assert tenant.http.get(path, params={"limit": 1001}).status_code == 422


def test_nesting_is_measured_as_a_parser_would():
    rng = random.Random(6)
    for _ in range(300):
        value, depth = "", rng.randint(MAX_NESTING - 3, MAX_NESTING + 3)
        for _ in range(depth):
            noise = "".join(rng.choices('[]{}"\\é', k=rng.randint(0, 6)))
            value = rng.choice(([noise, value], {noise: value}))
        assert is_too_deep(json.dumps(value).encode()) == (depth > MAX_NESTING)
