"""Lets a service's code run in the test's own process, against the stack's Postgres and Redis."""

import os
from contextlib import contextmanager

import pytest

from gyrus_shared import database
from gyrus_shared.queueing import queues
from gyrus_shared.settings import settings
from tests.harness import clean_env


@contextmanager
def connected_to(stack):
    def forget():
        for cached in (settings, database._engine, queues.redis, queues.celery_app):
            cached.cache_clear()

    with pytest.MonkeyPatch.context() as patch:
        for name in set(os.environ) - set(clean_env()):
            patch.delenv(name)
        patch.setenv("GYRUS_HOME", str(stack.home))
        patch.setenv("GYRUS_DATABASE_URL", stack.database_url)
        patch.setenv("GYRUS_REDIS_URL", stack.redis_url)
        forget()
        try:
            yield
        finally:
            database._engine().dispose()
            forget()
