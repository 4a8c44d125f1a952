"""Keeps a repository's search index small: few segments, and nothing that no snapshot uses or that must be purged."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import numpy as np
from sqlalchemy import Connection, func, select

from gyrus_ingest.search.purging import mark_for_purge
from gyrus_ingest.search.segments import SEGMENT_BYTES, lock_index, store_segment
from gyrus_ingest.search.vector_packs import refresh_vector_packs
from gyrus_ingest.stages.rebuilding import is_rebuilding
from gyrus_shared.database import among
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.job import Job
from gyrus_shared.search.arrays import Mask
from gyrus_shared.search.packs import delete_packs, open_pack
from gyrus_shared.search.segment import SEGMENT_FORMAT, Segment
from gyrus_shared.search.snapshots import UNNUMBERED, StoredSegment, VersionSet, list_segments
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.search import file_versions, packs, segments, snapshots

# The snapshot of a commit that nobody works on is kept for so long, and is made again if it is asked for later.
SNAPSHOT_LIFE, MAX_SNAPSHOTS = timedelta(days=14), 2000
IDLE_LOOK = timedelta(days=1)  # between runs in a repository where nothing happens
# A new segment's versions are in no snapshot until all of their commit is analysed.
GRACE = timedelta(hours=1)

MERGED_BYTES = 2 * SEGMENT_BYTES  # of a pack, about half of which is text
LEAST_MERGED = 4  # segments
TINY_BYTES = 2**20  # all smaller ones count as this large, so that they are merged soon
DEAD_SHARE = 1 / 3  # of a segment's files, at which it is written again without them


class _Overtaken(Exception):
    """A snapshot has come to use a version that was being dropped, or a segment being merged must now be purged."""


def compact(job: Job) -> None:
    """One step, after which the job goes on behind whatever else is waiting."""
    with job.transaction() as db:
        [repo] = list_repos(db, repos.c.id == job.repo_id)
        has_expired = _expire_snapshots(db, repo)
        stored = list_segments(db, repo.id)
        used = _used_versions(db, repo.id) if has_expired or any(each.needs_purge for each in stored) else None
        if used and has_expired:
            stored = _mark_wasteful(db, repo, stored, used)
    doomed = next((each for each in stored if each.needs_purge), None)
    chosen = [doomed] if doomed else _mergeable(stored)
    if chosen:
        with suppress(_Overtaken):  # the next step starts from what has changed
            _rewrite(job, repo, chosen, used if doomed else None)
    else:
        refresh_vector_packs(job, repo)
    with job.transaction() as db:
        if chosen:
            job.pause(db)
        else:
            job.finish(db, again_in=IDLE_LOOK)


def _expire_snapshots(db: Connection, repo: Repo) -> bool:
    its_own = snapshots.c.repo_id == repo.id
    newest = select(snapshots.c.commit).where(its_own).order_by(snapshots.c.created_at.desc()).limit(MAX_SNAPSHOTS)
    expired = (snapshots.c.created_at < func.now() - SNAPSHOT_LIFE) | snapshots.c.commit.not_in(newest)
    if not is_rebuilding(db, repo):
        expired |= snapshots.c.generation != repo.generation
    is_head = among(snapshots.c.commit, {*repo.heads, repo.tip} - {None})
    deleted = db.execute(
        snapshots.delete().where(its_own, (expired & ~is_head) | (snapshots.c.format != SEGMENT_FORMAT))
    )
    outdated = select(segments.c.pack).where(segments.c.repo_id == repo.id, segments.c.format != SEGMENT_FORMAT)
    if unreadable := db.scalars(outdated).all():
        delete_packs(db, repo.id, unreadable)
        of_another_format = ~file_versions.c.variant.startswith(f"{SEGMENT_FORMAT}/")
        db.execute(file_versions.delete().where(file_versions.c.repo_id == repo.id, of_another_format))
    return deleted.rowcount > 0


def _used_versions(db: Connection, repo_id: int) -> VersionSet:
    used = VersionSet()
    for encoded in db.scalars(select(snapshots.c.versions).filter_by(repo_id=repo_id)):
        used.update(VersionSet.decode(encoded))
    return used


def _mark_wasteful(db: Connection, repo: Repo, stored: list[StoredSegment], used: VersionSet) -> list[StoredSegment]:
    settled = set(
        db.scalars(select(packs.c.id).filter_by(repo_id=repo.id).where(packs.c.created_at < func.now() - GRACE))
    )
    mark_for_purge(
        db, repo.id, [s for s in stored if s.pack.id in settled and (~used.holds(s.versions)).mean() >= DEAD_SHARE]
    )
    return list_segments(db, repo.id)


def _mergeable(stored: Sequence[StoredSegment]) -> list[StoredSegment]:
    """Segments of like size, so that a file is copied only a few times however many pushes follow it."""
    for is_past in (False, True):
        rising = sorted((each for each in stored if each.is_past == is_past), key=lambda each: each.pack.size)
        sizes = [max(TINY_BYTES, each.pack.size) for each in rising]
        for count in range(len(rising), LEAST_MERGED - 1, -1):
            smaller, largest = sum(sizes[: count - 1]), sizes[count - 1]
            if largest <= smaller and smaller + largest <= MERGED_BYTES:
                return rising[:count]
    return []


def _rewrite(job: Job, repo: Repo, old: Sequence[StoredSegment], used: VersionSet | None) -> None:
    """Writes the segments again as one, with only the versions in `used` if that is given.

    Questions see either the old segments or the new one.
    """
    kept: list[Mask] = [used.holds(each.versions) if used else each.versions != UNNUMBERED for each in old]
    numbers = np.concatenate([each.versions[mask] for each, mask in zip(old, kept, strict=True)])
    dropped = np.concatenate([each.versions[~mask] for each, mask in zip(old, kept, strict=True)])
    with job.transaction() as db:

        def replace_the_old() -> list[int]:
            lock_index(db, repo.id)
            if used and _used_versions(db, repo.id).holds(dropped).any():
                raise _Overtaken
            marked = {each.pack for each in list_segments(db, repo.id) if each.needs_purge}
            if not used and any(each.pack in marked for each in old):
                raise _Overtaken
            gone = among(file_versions.c.number, dropped.tolist())
            db.execute(file_versions.delete().where(file_versions.c.repo_id == repo.id, gone))
            delete_packs(db, repo.id, [each.pack.id for each in old])
            return list(numbers.tolist())

        if used and not len(dropped):
            lock_index(db, repo.id)
            if _used_versions(db, repo.id).holds(numbers).all():
                mark_for_purge(db, repo.id, old, needs_purge=False)
        elif len(numbers):
            merged = Segment.merged([open_pack(db, repo, each.pack, Segment) for each in old], kept)
            store_segment(db, repo, merged, replace_the_old, is_past=old[0].is_past)
        else:
            replace_the_old()
