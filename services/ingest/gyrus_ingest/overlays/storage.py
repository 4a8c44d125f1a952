"""Stores an overlay, and clears those that have been overtaken or have expired."""

import secrets
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, func, select

from gyrus_ingest.search.vector_packs import pack_vectors, spaces_of
from gyrus_shared.database import transaction
from gyrus_shared.index.overlays import LIFE
from gyrus_shared.index.repos import Repo
from gyrus_shared.overlay_terms import PREFIX
from gyrus_shared.search.packs import delete_packs, store_pack
from gyrus_shared.search.segment import SEGMENT_FORMAT, Segment
from gyrus_shared.tables.overlays import overlays

# Each save makes one, and a member may work in several checkouts at once. So many are kept in each repository.
KEPT, KEPT_REVIEWED = 20, 50
UNUSED_BLOB_LIFE = timedelta(minutes=10)  # an overlay's files may come in several requests


def store_overlay(db: Connection, repo: Repo, segment: Segment, **columns: Any) -> str:
    """Gives its revision. Its passages borrow the vectors of their committed versions, so no provider sees them."""
    pack = store_pack(db, repo, segment)
    for space in spaces_of(db, repo.id):
        pack_vectors(db, repo, pack, segment, space)
    overlay_id = secrets.token_hex(10)
    db.execute(overlays.insert().values(repo_id=repo.id, id=overlay_id, pack=pack.id, format=SEGMENT_FORMAT, **columns))
    for is_reviewed, kept in ((False, KEPT), (True, KEPT_REVIEWED)):
        own = select(overlays.c.pack).filter_by(repo_id=repo.id, is_reviewed=is_reviewed)
        delete_packs(db, repo.id, db.scalars(own.order_by(overlays.c.used_at.desc()).offset(kept)).all())
    return PREFIX + overlay_id


def clear_overlays() -> None:
    with transaction(None) as db:
        db.execute(select(func.clear_overlays(LIFE, UNUSED_BLOB_LIFE)))
