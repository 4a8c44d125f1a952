"""Marks the segments that may hold text which has left the index. The compaction job then writes them again."""

from collections.abc import Collection, Sequence

import numpy as np
from sqlalchemy import Connection, select

from gyrus_ingest.search.segments import lock_index
from gyrus_shared.database import among
from gyrus_shared.jobs.kinds import COMPACTION
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.search.snapshots import StoredSegment, list_segments
from gyrus_shared.tables.search import file_versions, segments


def purge_segments(db: Connection, repo_id: int, files: Collection[tuple[str, str]] | None) -> None:
    """Has compaction drop unused files from the segments that hold these (path, blob key) pairs. None means all."""
    lock_index(db, repo_id)
    stored = list_segments(db, repo_id)
    if files is not None:
        rows = select(*file_versions.c["path", "blob", "number"]).filter_by(repo_id=repo_id)
        rows = rows.where(among(file_versions.c.path, {path for path, _ in files}))
        numbers = [number for path, blob, number in db.execute(rows) if (path, blob) in files]
        stored = [each for each in stored if np.isin(each.versions, numbers).any()]
    mark_for_purge(db, repo_id, stored)
    enqueue(db, COMPACTION, repo_id)


def mark_for_purge(db: Connection, repo_id: int, stored: Sequence[StoredSegment], *, needs_purge: bool = True) -> None:
    rows = segments.update().where(segments.c.repo_id == repo_id, among(segments.c.pack, [s.pack.id for s in stored]))
    db.execute(rows.values(needs_purge=needs_purge))
