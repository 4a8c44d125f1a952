"""Heads are the commits that people work on. They are made searchable ahead of any question, and get vectors."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, exists, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.blobs.storing import store_blobs
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import GitRefs
from gyrus_ingest.git.store import Unreadable
from gyrus_ingest.search.snapshots import SnapshotPlan, has_current_snapshot, plan_from_base, plan_whole, prepare
from gyrus_ingest.search.versions import slice_deadline
from gyrus_ingest.stages.commits import insert_commits
from gyrus_ingest.stages.history import index_commits
from gyrus_shared.database import among
from gyrus_shared.errors import BadInput
from gyrus_shared.index.commits import INDEXED, CommitState, Manifest
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.search.segment import SEGMENT_FORMAT
from gyrus_shared.search.snapshots import WITHOUT_USES
from gyrus_shared.tables.index import commits, manifests
from gyrus_shared.tables.search import snapshots

# A branch is being worked on if its last commit is this recent.
ACTIVE_FOR, MAX_BRANCHES = timedelta(days=30), 200
RECENT_COMMITS = 50  # up to so many new ones are indexed at once, which costs less than listing the head's files
MANY_FILES = 1500

_UP_TO_DATE = INDEXED & ~commits.c.redo


class OutOfTime(Exception):
    """What has been stored stays, so the next slice goes on from there."""


def make_searchable(job: Job, repo: Repo, objects: Objects, keys: BlobKeys, commit: str) -> None:
    with job.transaction() as db:
        if has_current_snapshot(db, repo, commit):
            return
    _index_recent(job, objects, keys, commit)
    with job.transaction() as db:
        plan = plan_from_base(db, repo, commit)
    plan = plan or _store_whole(job, repo, objects, commit, files_at(objects, keys, commit))
    _prepare(job, repo, commit, plan, repo.generation)


def make_words_searchable(job: Job, repo: Repo, objects: Objects, keys: BlobKeys, commit: str) -> bool:
    """Makes a first snapshot without the uses of names, which take two thirds of the time to read.

    Returns False if the repository is small, or has a snapshot already.
    """
    with job.transaction() as db:
        if db.scalar(select(exists().where(snapshots.c.repo_id == repo.id, snapshots.c.format == SEGMENT_FORMAT))):
            return False
    if len(files := files_at(objects, keys, commit)) < MANY_FILES:
        return False
    _prepare(job, repo, commit, _store_whole(job, repo, objects, commit, files), WITHOUT_USES)
    return True


def _prepare(job: Job, repo: Repo, commit: str, plan: SnapshotPlan, generation: int) -> None:
    def report(db: Connection, done: int, total: int) -> None:
        job.report(db, (total + done) // 2, total)  # reading the files was the first half

    if not prepare(job, repo, commit, plan, report, is_past=False, generation=generation):
        raise OutOfTime


def files_at(objects: Objects, keys: BlobKeys, commit: str) -> Manifest:
    try:
        return keys.manifest(objects.files(objects.tree_of(commit)))
    except Unreadable as error:
        raise BadInput(f"Cannot read the files of commit {commit[:12]} ({error}). `git fsck` may say why.") from None


def active_branches(db: Connection, repo_id: int, refs: GitRefs) -> list[str]:
    """Their last commits, newest first. One that the default branch has taken in on its own line is finished."""
    tips = {commit for name, commit in refs.commits.items() if not name.startswith("refs/tags/")}
    query = select(commits.c.hash).where(
        commits.c.repo_id == repo_id,
        among(commits.c.hash, tips),
        commits.c.committed_at > datetime.now(UTC) - ACTIVE_FOR,
        ~commits.c.mainline,
    )
    return list(db.scalars(query.order_by(commits.c.committed_at.desc(), commits.c.hash).limit(MAX_BRANCHES)))


def _index_recent(job: Job, objects: Objects, keys: BlobKeys, head: str) -> None:
    """The head's first parents, if only a few of them lead back to a commit that is indexed."""
    line: list[tuple[str, list[str]]] = []
    oid = head
    while len(line) <= RECENT_COMMITS and (commit := objects.commit(oid)):
        line.append((oid, parents := [str(parent) for parent in commit.parent_ids]))
        oid = parents[0] if parents else ""
        if not oid:
            break
    query = select(commits.c.hash, commits.c.rank, commits.c.state, commits.c.redo)
    with job.transaction() as db:
        rows = db.execute(query.where(commits.c.repo_id == job.repo_id, among(commits.c.hash, dict(line)))).all()
        known = {row.hash: row for row in rows if row.state in (CommitState.DONE, CommitState.BASELINE)}
        steps = next((place for place, (oid, _) in enumerate(line) if oid in known), 0)
        if not steps or known[line[steps][0]].redo:
            return
        new = line[:steps][::-1]
        # Until they have their true places, they at least follow their parents.
        rank = known[line[steps][0]].rank
        insert_commits(
            db, job.repo_id, objects, {oid: (rank + n, False) for n, (oid, _) in enumerate(new, 1)}, is_placed=False
        )
    index_commits(job, objects, keys, new)


def _store_whole(job: Job, repo: Repo, objects: Objects, commit: str, files: Manifest) -> SnapshotPlan:
    store_blobs(job, objects.folder, files.items(), _reporter(job))
    with job.transaction() as db:
        insert_commits(db, repo.id, objects, {commit: (0, False)}, is_placed=False)
        if not db.scalar(select(_UP_TO_DATE).where(commits.c.repo_id == repo.id, commits.c.hash == commit)):
            row = insert(manifests).values(repo_id=repo.id, commit=commit, files=files)
            db.execute(row.on_conflict_do_update(manifests.primary_key, set_={"files": row.excluded.files}))
        return plan_whole(db, repo, files)


def _reporter(job: Job) -> Callable[[int, int], None]:
    deadline = None

    def report(done: int, total: int) -> None:
        nonlocal deadline
        if done == total:
            return
        with job.transaction() as db:
            job.report(db, done // 2, total)
        deadline = deadline or slice_deadline(total)
        if time.monotonic() > deadline:
            raise OutOfTime

    return report
