"""Takes what Postgres no longer has out of this worker's memory and disk. No question can reach it meanwhile.

Every worker looks for itself, so one that was away at a deletion misses nothing.
"""

import gc

from sqlalchemy import select

from gyrus_retrieve.caches import cached_repos, forget
from gyrus_retrieve.index.loading import packs_in_use, unmap
from gyrus_retrieve.index.mapping import drop_unclaimed
from gyrus_shared.database import transaction
from gyrus_shared.search import disk_cache
from gyrus_shared.search.terms import forget_words
from gyrus_shared.tables.index import repos


def forget_deleted() -> None:
    has_dropped = False
    for tenant_id, repo_ids in cached_repos().items():
        with transaction(tenant_id) as db:
            deleted = repo_ids - set(db.scalars(select(repos.c.id)))
        if deleted:
            forget(tenant_id, deleted)
            forget_words()
            has_dropped = True
    for tenant_id, packs in packs_in_use().items():
        stored = disk_cache.stored_packs(tenant_id, packs)
        if packs - stored:
            unmap(packs - stored)
            has_dropped = True
        for pack_id in stored:
            disk_cache.mark_used(disk_cache.path_of(tenant_id, pack_id))
    if has_dropped:
        gc.collect()  # a question's code graph is full of cycles, and an idle worker would never collect them
    drop_unclaimed()
    disk_cache.sweep()
