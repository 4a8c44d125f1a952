"""Real workers, reached as other services reach them."""

import socket
from contextlib import contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from gyrus_judge.checking import check
from gyrus_judge.judging import judge
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.checks import CHECK_JUDGE, CheckRequest
from gyrus_shared.messages.judge import JUDGE
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.calling import call
from gyrus_shared.settings import settings
from tests.harness import eventually
from tests.judge.asking import EACH_TYPE, candidates, request


@pytest.fixture
def worker(connected, stack, standin, monkeypatch, tmp_path):
    """Starts a worker on a Redis database that the stack's own judge does not read. Gives its metrics."""
    monkeypatch.setenv("GYRUS_REDIS_URL", redis_url := f"{stack.redis_url}?db=5")
    settings.cache_clear()
    workers = queues.workers_key(queues.queue_name("judge", queues.DEFAULT_POOL))

    @contextmanager
    def start(**env):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        env |= {
            "GYRUS_REDIS_URL": redis_url,
            "GYRUS_DATABASE_URL": stack.database_url,
            "GYRUS_METRICS_ADDRESS": address,
        }
        with (tmp_path / "log").open("a") as log:
            process = stack.popen("serve", "judge", env=standin.env() | env, stdout=log, stderr=log)
        try:
            eventually(lambda: queues.redis().zcard(workers))
            yield lambda: scrape(address)
        finally:
            process.kill()
            process.wait()
            queues.redis().delete(workers)

    return start


def scrape(address):
    page = httpx.get(f"http://{address}/metrics", trust_env=False, verify=False).text
    samples = (sample for family in text_string_to_metric_families(page) for sample in family.samples)
    return {(each.name.removeprefix("gyrus_judge_"), *each.labels.values()): each.value for each in samples}


def test_workers_share_the_cache_and_the_limit_and_report_what_they_did(worker, tenant, standin, tmp_path):
    caller, slow = Caller(tenant_id=tenant.id), {"GYRUS_JUDGE_TOKEN_RATE": 1}
    with worker(**slow) as metrics:
        standin.play("overloaded")
        judged = call(JUDGE, caller, request(EACH_TYPE))
        seen = metrics()
    assert judged.answers["choice"].choice == "upload"
    assert judged.spend.calls == 2
    assert seen["decisions_total", "question"] == 3
    assert seen["errors_total", "server_error"] == 1
    assert (seen["batch_questions_sum",], seen["request_seconds_count",]) == (6, 2)
    assert seen["tokens_total", "input"] == standin.billed_tokens
    assert seen["cost_dollars_total", "question"] == judged.spend.cost

    with worker(**slow) as metrics:
        judged = call(JUDGE, caller, request(EACH_TYPE | candidates(1)))
        assert call(CHECK_JUDGE, caller, CheckRequest()).ok
        seen = metrics()
    assert (judged.cache_hits, judged.unjudged) == (3, {"c0": Reason.BUSY})
    assert (seen["cache_hits_total", "question"], seen["unjudged_total", "busy"]) == (3, 1)

    log = (tmp_path / "log").read_text()
    assert "HTTP 529" in log
    assert "upload" not in log
    assert standin.key not in log


def test_with_no_provider_every_question_is_left_and_the_check_says_why():
    caller = Caller(tenant_id=1)
    assert judge(None, caller, request(EACH_TYPE)).unjudged == dict.fromkeys(EACH_TYPE, Reason.OFF)
    assert "GYRUS_JUDGE" in check(None, caller, CheckRequest()).detail
