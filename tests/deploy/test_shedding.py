"""Past capacity, and for clients that have left. The worker here has a heartbeat, and starts nothing."""

import asyncio
import secrets

import httpx
import pytest
from redis import Redis
from starlette.responses import Response

from gyrus_gateway import middleware
from gyrus_shared.queueing import backlog, queues
from gyrus_shared.queueing.backlog import WaitingCall
from tests.harness import eventually
from tests.retrieve.workers import move

QUESTION = {"question": "answer"}


@pytest.fixture
def redis(stack):
    with Redis.from_url(stack.redis_url) as client:
        yield client


@pytest.fixture
def pool(tenant, repo, redis):
    repo.commit({"a.py": "def answer():\n    return 42\n"})
    tenant.index(repo)
    name = f"stuck-{secrets.token_hex(4)}"
    queue = queues.queue_name("retrieve", name)
    redis.zadd(queues.workers_key(queue), {"stuck": redis.time()[0] + 3600})
    move(tenant, name)
    yield name
    move(tenant, "default")
    redis.delete(queue, queues.workers_key(queue), queues.waiting_key(queue))


def test_a_full_queue_refuses_at_once_and_shows_in_the_metrics(stack, tenant, redis, pool):
    queue, most = queues.queue_name("retrieve", pool), backlog.MOST_PER_WORKER
    redis.zadd(queues.waiting_key(queue), {queues.reply_key(tenant.id, f"{n}"): redis.time()[0] for n in range(most)})

    reply = tenant.http.post("/api/retrieve", json=QUESTION)

    assert reply.status_code == 429
    assert reply.headers["retry-after"] == "5"
    assert redis.llen(queue) == 0
    assert "The retrieve service is too busy" in reply.text
    page = httpx.get(stack.metrics_url("gateway"), trust_env=False, timeout=60).text
    for metric, value in (("queue_depth", most), ("calls_shed_total", 1), ("workers", 1)):
        assert f'gyrus_{metric}{{pool="{pool}",queue="retrieve"}} {value}.0' in page
    assert f'gyrus_workers{{pool="{pool}",queue="ingest"}} 0.0' in page


def test_index_lag_counts_from_when_a_repository_fell_behind(stack, tenant, pool):
    def lag():
        page = httpx.get(stack.metrics_url("gateway"), trust_env=False, timeout=60).text
        return float(page.partition(f'gyrus_index_lag_seconds{{pool="{pool}",stage="tip"}} ')[2].split()[0])

    def change(assignment):
        with tenant.db() as db:
            db.exec_driver_sql(f"UPDATE jobs SET {assignment} WHERE kind = 'tip'")

    change("queued_at = now() - interval '1 day'")
    assert lag() == 0
    change("state = 'queued'")
    assert 0 < lag() < 3600
    change("queued_at = now() - interval '1 hour', state = 'queued', due_at = now()")
    assert lag() > 3600


def test_a_call_whose_client_has_left_is_withdrawn(tenant, redis, pool):
    waiting = queues.waiting_key(queues.queue_name("retrieve", pool))
    with pytest.raises(httpx.ReadTimeout):
        tenant.http.post("/api/retrieve", json=QUESTION, timeout=httpx.Timeout(60, read=0.2))

    eventually(lambda: any(entry["status"] == 499 for entry in tenant.get("/api/audit")["entries"]))
    assert redis.zcard(waiting) == 0
    assert b"nobody" in redis.mget(redis.keys(queues.claim_key(queues.reply_key(tenant.id, "*"))))


@pytest.mark.parametrize(
    ("calls", "seconds", "tenant_id", "workers", "is_admitted"),
    [(255, 1, 1, 1, True), (256, 1, 1, 1, False), (256, 1, 1, 2, True), (31, 19, 1, 1, True), (32, 6, 1, 9, False),
     (256, 19, 10, 1, True)],
)  # fmt: skip
def test_a_long_or_stuck_queue_refuses_only_those_who_fill_it(calls, seconds, tenant_id, workers, is_admitted):
    ahead = [WaitingCall(queues.reply_key(1, f"{number}"), seconds) for number in range(calls)]
    assert backlog.has_room(ahead, tenant_id, workers) == is_admitted


def test_a_full_gateway_refuses_all_but_its_health_check(monkeypatch):
    monkeypatch.setattr(middleware, "MOST_IN_FLIGHT", 1)

    async def crowd():
        entered, released = asyncio.Event(), asyncio.Event()

        async def app(scope, receive, send):
            if scope["path"] == "/slow":
                entered.set()
                await released.wait()
            await Response()(scope, receive, send)

        transport = httpx.ASGITransport(middleware.RequestMiddleware(app))
        async with httpx.AsyncClient(transport=transport, base_url="http://gateway") as http:
            slow = asyncio.create_task(http.get("/slow"))
            await entered.wait()
            during = [await http.get("/quick"), await http.get("/health")]
            released.set()
            return [*during, await slow, await http.get("/quick")]

    replies = asyncio.run(crowd())
    assert [reply.status_code for reply in replies] == [503, 200, 200, 200]
    assert replies[0].headers["retry-after"] == "5"
