import pytest

from gyrus_shared import database
from gyrus_shared.queueing import queues
from gyrus_shared.settings import settings


@pytest.fixture(scope="module")
def connected(stack):
    """This process uses the stack's Postgres and Redis, as the review service does."""
    cached = (settings, database._engine, queues.redis, queues.celery_app)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GYRUS_HOME", str(stack.home))
        patch.setenv("GYRUS_DATABASE_URL", stack.database_url)
        patch.setenv("GYRUS_REDIS_URL", stack.redis_url)
        for each in cached:
            each.cache_clear()
        yield
        database._engine().dispose()
    for each in cached:
        each.cache_clear()
