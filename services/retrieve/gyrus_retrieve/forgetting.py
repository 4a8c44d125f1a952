"""Takes deleted repositories out of this worker's memory. No question can reach them meanwhile."""

from sqlalchemy import select

from gyrus_retrieve.cache import cache, scraps
from gyrus_retrieve.ranking.terms import forget_words
from gyrus_shared.database import transaction
from gyrus_shared.tables.index import repos


def forget_deleted() -> None:
    """Every worker looks for itself, so one that was away at the deletion misses nothing."""
    for tenant_id, repo_ids in cache().repos().items():
        with transaction(tenant_id) as db:
            deleted = repo_ids - set(db.scalars(select(repos.c.id)))
        if deleted:
            cache().forget(tenant_id, deleted)
            scraps().forget(tenant_id, deleted)
            forget_words()
