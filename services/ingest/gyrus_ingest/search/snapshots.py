"""Prepares a commit for searching. After a push that is an earlier snapshot and the files that changed since."""

import uuid
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.search.purging import purge_segments
from gyrus_ingest.search.segments import lock_index
from gyrus_ingest.search.versions import ReportProgress, version_numbers
from gyrus_shared.database import among
from gyrus_shared.index.commits import Manifest, changes_along, manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.roles import roles_among
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import COMPACTION
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.queueing.queues import announce
from gyrus_shared.search.segment import SEGMENT_FORMAT
from gyrus_shared.search.snapshots import WITHOUT_USES, VersionSet, snapshot_topic
from gyrus_shared.source.roles import Roles, is_context
from gyrus_shared.tables.index import commits
from gyrus_shared.tables.search import file_versions, snapshots

MAX_STEPS = 500  # commits that are walked in search of an earlier snapshot
PROVISIONAL = -1  # in place of the generation of a snapshot that was made from rows which are being replaced

# The first parents of a commit, oldest first, back to one with a current snapshot or as far as changes are known.
_LINE = text(f"""
    WITH RECURSIVE line (hash, steps, versions) AS (
        SELECT CAST(:commit AS text) COLLATE "C", 0, NULL::bytea
        UNION ALL
        SELECT child.parents[1], line.steps + 1, (
            SELECT versions FROM snapshots WHERE repo_id = :repo AND commit = child.parents[1]
                AND generation = :generation AND format = {SEGMENT_FORMAT}
        )
        FROM line, LATERAL (
            SELECT parents FROM commits
            WHERE repo_id = :repo AND hash = line.hash AND state = 'done' AND NOT redo LIMIT 1
        ) child
        WHERE line.versions IS NULL AND line.steps < {MAX_STEPS}
    )
    SELECT hash, versions FROM line ORDER BY steps DESC
""")


class SnapshotPlan(NamedTuple):
    base: str | None  # the commit whose snapshot the rest comes from
    kept: VersionSet
    files: Manifest  # those to add
    roles: Roles


def has_current_snapshot(db: Connection, repo: Repo, commit: str) -> bool:
    current = {"repo_id": repo.id, "commit": commit, "generation": repo.generation, "format": SEGMENT_FORMAT}
    return db.scalar(select(snapshots.c.id).filter_by(**current)) is not None


def plan_from_base(db: Connection, repo: Repo, commit: str) -> SnapshotPlan | None:
    """None if there is no snapshot to start from, or if the roles of unchanged files may differ from those in it."""
    (base, encoded), *line = db.execute(_LINE, {"repo": repo.id, "commit": commit, "generation": repo.generation})
    if encoded is None:
        return None
    changes, kept = changes_along(db, repo.id, [each.hash for each in line]), VersionSet.decode(encoded)
    its_own = file_versions.c.repo_id == repo.id
    folders = among(file_versions.c.context_of, {folder for path in changes for folder in folders_above(path)})
    rows = db.execute(select(*file_versions.c["path", "blob", "number"]).where(its_own, folders))
    before = {path: blob for path, blob, number in rows if number in kept}
    after = {path: blob for path, blob in (before | changes).items() if blob and is_context(path)}
    roles = roles_of(db, repo, after)
    if before != after and not roles.agrees_with(roles_of(db, repo, before)):
        return None
    kept.discard(db.scalars(select(file_versions.c.number).where(its_own, among(file_versions.c.path, changes))).all())
    return SnapshotPlan(base, kept, {path: blob for path, blob in sorted(changes.items()) if blob}, roles)


def plan_whole(db: Connection, repo: Repo, files: Manifest) -> SnapshotPlan:
    return SnapshotPlan(None, VersionSet(), dict(sorted(files.items())), roles_of(db, repo, files))


def plan_for(db: Connection, repo: Repo, commit: str) -> SnapshotPlan:
    """Plans from what is stored, so git is not needed."""
    return plan_from_base(db, repo, commit) or plan_whole(db, repo, manifest_at(db, repo.id, commit))


def prepare(
    job: Job, repo: Repo, commit: str, plan: SnapshotPlan, report: ReportProgress, *, is_past: bool, generation: int
) -> bool:
    """False if it has to be tried again: time ran out, or something that it counted on has been dropped meanwhile."""
    numbers = version_numbers(
        job, repo, plan.files, plan.roles, report, is_past=is_past, with_uses=generation != WITHOUT_USES
    )
    if numbers is None:
        return False
    plan.kept.add(numbers)
    with job.transaction() as db:
        lock_index(db, repo.id)
        if not _is_all_there(db, repo, commit, plan, numbers):
            return False
        values = {
            "id": uuid.uuid4(),
            "versions": plan.kept.encode(),
            "format": SEGMENT_FORMAT,
            "generation": generation,
        }
        replaced = db.scalar(select(snapshots.c.generation).filter_by(repo_id=repo.id, commit=commit))
        row = insert(snapshots).values(repo_id=repo.id, commit=commit, **values)
        db.execute(row.on_conflict_do_update(snapshots.primary_key, set_=values | {"created_at": func.now()}))
        if replaced == WITHOUT_USES:
            purge_segments(db, repo.id, None)
        enqueue(db, COMPACTION, repo.id)
    announce(repo.tenant_id, snapshot_topic(repo.id, commit))
    return True


def _is_all_there(db: Connection, repo: Repo, commit: str, plan: SnapshotPlan, numbers: Collection[int]) -> bool:
    if not db.scalar(select(commits.c.hash).filter_by(repo_id=repo.id, hash=commit)):
        return False
    if plan.base and not db.scalar(select(snapshots.c.id).filter_by(repo_id=repo.id, commit=plan.base)):
        return False
    stored = select(func.count()).where(file_versions.c.repo_id == repo.id, among(file_versions.c.number, numbers))
    return db.scalar(stored) == len(numbers)


def roles_of(db: Connection, repo: Repo, files: Mapping[str, str]) -> Roles:
    return roles_among(files.items(), lambda context: load_documents(db, repo.id, context))


def folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := path.rpartition("/")[0])
