import os

import pytest

from gyrus_judge import sending
from gyrus_shared import database
from gyrus_shared.queueing import queues
from gyrus_shared.settings import settings
from tests.judge.asking import Judge
from tests.stack.harness import clean_env
from tests.standins.judge import StandinJudge


@pytest.fixture
def standin():
    with StandinJudge(requests_per_second=1e6, tokens_per_second=1e9) as running:
        yield running


@pytest.fixture
def connected(stack, monkeypatch, tmp_path):
    """This process uses the stack's Postgres and Redis, as a service does."""
    for name in set(os.environ) - set(clean_env()):
        monkeypatch.delenv(name)
    monkeypatch.setenv("GYRUS_HOME", str(tmp_path))
    monkeypatch.setenv("GYRUS_DATABASE_URL", stack.database_url)
    monkeypatch.setenv("GYRUS_REDIS_URL", stack.redis_url)
    cached = (settings, database._engine, queues.redis, queues.celery_app)
    for each in cached:
        each.cache_clear()
    yield
    database._engine().dispose()
    for each in cached:
        each.cache_clear()


@pytest.fixture
def judge(connected, tenant, standin, monkeypatch):
    monkeypatch.setattr(sending, "FIRST_BACKOFF_SECONDS", 0.005)
    yield (running := Judge(tenant, standin, monkeypatch))
    running.close()
