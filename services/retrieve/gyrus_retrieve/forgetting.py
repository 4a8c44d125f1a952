"""Takes deleted repositories out of this worker's memory. No question can reach them meanwhile."""

import time

import structlog
from sqlalchemy import select

from gyrus_retrieve.cache import cache, scraps
from gyrus_retrieve.ranking.terms import forget_words
from gyrus_shared.database import transaction
from gyrus_shared.errors import Unavailable
from gyrus_shared.tables.index import repos

log = structlog.get_logger()

SECONDS_BETWEEN = 10


def keep_forgetting() -> None:
    """Every worker looks for itself, so one that was away at the deletion misses nothing."""
    while True:
        time.sleep(SECONDS_BETWEEN)
        try:
            forget_deleted()
        except Exception as error:  # whatever it was may pass, and nothing else would start this loop again
            log.warning("deleted repositories not forgotten", exc_info=not isinstance(error, Unavailable))


def forget_deleted() -> None:
    for tenant_id, repo_ids in cache().repos().items():
        with transaction(tenant_id) as db:
            deleted = repo_ids - set(db.scalars(select(repos.c.id)))
        if deleted:
            cache().forget(tenant_id, deleted)
            scraps().forget(tenant_id, deleted)
            forget_words()
