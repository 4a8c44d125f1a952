"""Adds segments to a repository's search index."""

from collections.abc import Callable, Sequence

import numpy as np
from sqlalchemy import Connection, select

from gyrus_ingest.search.vector_packs import pack_vectors, spaces_of, stale_if_grown
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.packs import store_pack
from gyrus_shared.search.segment import SEGMENT_FORMAT, Segment
from gyrus_shared.search.snapshots import encode_numbers
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.search import segments

SEGMENT_BYTES = 24 * 2**20  # of text. Larger ones search no faster, and take more memory to merge


def store_segment(
    db: Connection, repo: Repo, segment: Segment, numbers: Callable[[], Sequence[int]], *, is_past: bool
) -> Sequence[int]:
    """Stores the segment with its vectors.

    `numbers` gives its files' version numbers and may lock the index, so the slow writes come first.
    """
    pack = store_pack(db, repo, segment)
    for space in spaces_of(db, repo.id):
        pack_vectors(db, repo, pack, segment, space)
    stale_if_grown(db, repo.id, pack)
    versions = numbers()
    row = {"format": SEGMENT_FORMAT, "versions": encode_numbers(np.array(versions)), "is_past": is_past}
    db.execute(segments.insert().values(repo_id=repo.id, pack=pack.id, **row))
    return versions


def lock_index(db: Connection, repo_id: int) -> int:
    """Until the commit, nobody else numbers or drops a version, or stores a snapshot. Gives the generation."""
    query = select(repos.c.generation).where(repos.c.id == repo_id).with_for_update(key_share=True)
    generation: int = db.execute(query).scalar_one()
    return generation


def take_numbers(db: Connection, repo_id: int, count: int) -> range:
    """Locks the index too. A number is never used again, so an old snapshot cannot name a new version."""
    counter = repos.c.versions_numbered
    last = db.execute(repos.update().filter_by(id=repo_id).values({counter: counter + count}).returning(counter))
    return range((end := last.scalar_one() + 1) - count, end)
