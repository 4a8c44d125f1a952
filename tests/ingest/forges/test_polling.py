"""How often a host is asked: within a budget, less where a webhook delivers, and not at all after a 429."""

from datetime import timedelta

import httpx
import pytest
from redis import Redis

from gyrus_ingest.background import poll_budget
from gyrus_ingest.background.poll_budget import BURST, reserve_poll
from gyrus_ingest.git.rate_limits import Account, RateLimited
from gyrus_shared.forges.credentials import Credential
from tests.harness import eventually
from tests.ingest.forges.steps import code, end_pauses, poll
from tests.ingest.stored import rows
from tests.inside import connected_to
from tests.standins.forge import github_headers

HOUR = timedelta(hours=1)


@pytest.fixture
def account(stack, tenant, monkeypatch):
    """Makes accounts, whose polls do not queue with those of the stack."""
    monkeypatch.setattr(poll_budget, "SERVER_KEY", f"gyrus:polls:{tenant.id}")
    with connected_to(stack):
        yield lambda host="a.test", token="one": Account.at(f"https://{host}/x", tenant.id, Credential("git", token))


@pytest.fixture
def hosted(tenant, open_forge):
    hosted = open_forge.add("acme/api", code("walrus"))
    tenant.index(open_forge.clone_url("acme/api"))
    return hosted


def next_poll_in(tenant):
    return rows(tenant, "SELECT min(due_at - now()) FROM jobs WHERE kind = 'poll'")[0][0]


def let_polls_lag(tenant):
    rows(tenant, "UPDATE jobs SET due_at = now() + interval '1 hour' WHERE kind = 'poll' RETURNING id")
    rows(tenant, "UPDATE repos SET check_due_at = now() - interval '1 hour' RETURNING id")


def test_an_hour_holds_no_more_polls_of_a_credential_than_its_budget(account):
    waits = [reserve_poll(account(), for_question=asked) for asked in (False, True) for _ in range(1200)]
    assert sum(wait < HOUR for wait in waits) == pytest.approx(1200 + 2 * BURST, rel=0.03)


def test_a_question_does_not_wait_behind_routine_polls(account):
    for _ in range(100):
        reserve_poll(account(), for_question=False)
    assert not reserve_poll(account(), for_question=True)


def test_each_host_and_credential_has_its_own_budget(account):
    for _ in range(100):
        reserve_poll(account(), for_question=True)
    accounts = [account(), account(token="two"), account(host="b.test")]
    assert [bool(reserve_poll(each, for_question=True)) for each in accounts] == [True, False, False]


def test_many_hosts_together_keep_within_the_servers_budget(account):
    waits = [reserve_poll(account(host=f"h{number}.test"), for_question=False) for number in range(1000)]
    assert waits[-1] > timedelta(minutes=15)


def test_a_pause_holds_up_other_credentials_briefly_and_other_hosts_not_at_all(account):
    account().pause(3000)
    with pytest.raises(RateLimited) as own:
        account().require_unpaused()
    with pytest.raises(RateLimited) as other:
        account(token="two").require_unpaused()
    account(host="b.test").require_unpaused()
    assert own.value.seconds > 2000
    assert other.value.seconds <= 60


def test_a_limit_of_the_api_does_not_stop_git(account):
    account().pause(600, api_only=True)
    account().require_unpaused()
    with pytest.raises(RateLimited):
        account().require_unpaused(for_api=True)


def test_a_poll_over_the_budget_waits_for_its_turn(stack, tenant, open_forge, hosted):
    with Redis.from_url(stack.redis_url) as redis:
        redis.set(f"gyrus:polls:{Account.at(open_forge.url, tenant.id, None).key}", redis.time()[0] + 3600, ex=3600)
    pushed = hosted.git.commit(code("narwhal"))
    open_forge.requests.clear()
    poll(tenant)
    assert open_forge.requests == []
    assert next_poll_in(tenant) > HOUR / 2
    assert tenant.get("/api/repos/api")["pending"] == 0

    poll(tenant)  # as if its turn had come
    assert tenant.settled("api")["commit"] == pushed


def test_a_question_has_a_repository_checked_whose_poll_is_late(tenant, hosted):
    pushed = hosted.git.commit(code("narwhal"))
    let_polls_lag(tenant)
    tenant.get("/api/grep", pattern="narwhal")
    eventually(lambda: tenant.get("/api/repos/api")["commit"] == pushed)
    assert next_poll_in(tenant) > HOUR / 2


def test_polls_slow_down_while_a_webhook_delivers(stack, tenant, hosted):
    hook = tenant.post("/api/repos/api/webhook")
    poll(tenant)
    assert next_poll_in(tenant) < HOUR / 2

    httpx.post(stack.url + hook["path"], content=b"{}", headers=github_headers(hook["secret"], b"{}"), trust_env=False)
    tenant.settled("api")
    poll(tenant)
    assert next_poll_in(tenant) > HOUR / 2

    hosted.git.commit(code("undelivered"))
    poll(tenant)
    assert next_poll_in(tenant) < HOUR / 2


def test_after_a_429_the_host_is_sent_nothing_and_a_question_says_so(tenant, open_forge, hosted):
    open_forge.add("acme/web", code("narwhal"))
    hosted.status, hosted.headers = 429, {"Retry-After": 3000}
    poll(tenant)
    assert next_poll_in(tenant) > HOUR / 2

    open_forge.requests.clear()
    poll(tenant)
    refused = tenant.http.post("/api/repos", json={"source": open_forge.clone_url("acme/web")})
    let_polls_lag(tenant)
    warnings = tenant.get("/api/grep", pattern="walrus")["warnings"]
    assert open_forge.requests == []
    assert refused.status_code == 429
    assert "is limiting requests" in warnings[0]


def test_a_fetch_that_gets_a_429_waits_and_does_not_fail(tenant, hosted):
    pushed = hosted.git.commit(code("narwhal"))
    hosted.status, hosted.headers = 429, {"Retry-After": 3000}
    rows(tenant, "UPDATE jobs SET state = 'queued' WHERE kind = 'tip' RETURNING id")
    job = eventually(lambda: (job := tenant.get("/api/repos/api")["jobs"][0])["error"] and job)
    assert job["state"] == "queued"
    assert rows(tenant, "SELECT due_at > now() + interval '30 minutes' FROM jobs WHERE kind = 'tip'") == [(True,)]

    hosted.status = None
    end_pauses(tenant)
    tenant.post("/api/repos/api/retry")
    assert tenant.settled("api")["commit"] == pushed
