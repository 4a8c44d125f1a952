"""The history stage: a batch of commits, oldest first, becomes file changes and symbol versions in one transaction."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import Counter
from sqlalchemy import Connection, Row, bindparam, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.blobs.storing import Layouts, store_blobs
from gyrus_ingest.bulk import insert_rows
from gyrus_ingest.changes.describing import describe
from gyrus_ingest.changes.rewrites import rewrites_of
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.repos.fetching import git_folder
from gyrus_ingest.stages.steps import Headrooms, Step, step_to
from gyrus_ingest.stages.upkeep import outdate_caches
from gyrus_shared.database import among
from gyrus_shared.index.changes import FileChange, SymbolChange
from gyrus_shared.index.commits import CommitState
from gyrus_shared.index.documents import load_pieces
from gyrus_shared.index.jobs import request_job
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables.index import commits, file_changes, manifests, symbol_changes

COMMITS = Counter("gyrus_ingest_commits", "Commits indexed", ["state"])

SLICE_COMMITS = 1000
SLICE_SECONDS = 4
BATCH_CHANGES = 600

Pending = Sequence[Row[str, list[str]]]  # commits and their parents
Changes = tuple[list[FileChange], list[SymbolChange]]


def index_history(job: Job, repo: Repo) -> bool:
    keys = BlobKeys(repo.scope)
    with job.transaction() as db:
        if keys.recipe != repo.recipe:  # the index was made by another release, or the globs have just changed
            request_job(db, repo.id, Stage.TIP)
            return True
        pending, headrooms = _next_commits(db, repo.id)
    if pending:
        objects = _objects_with(job, repo, pending)
        for steps, layouts in _parsed_ahead(job, objects, _batches(objects, keys, pending, headrooms)):
            _index_batch(job, steps, layouts)
    with job.transaction() as db:
        counts = select(func.count().filter(commits.c.state != CommitState.PENDING), func.count())
        done, total = db.execute(counts.where(commits.c.repo_id == repo.id)).one()
        job.report(db, done, total)
    return bool(done == total)


def _next_commits(db: Connection, repo_id: int) -> tuple[Pending, Headrooms]:
    """The oldest commits that are pending, and their own and their parents' headrooms."""
    in_repo = commits.c.repo_id == repo_id
    query = select(commits.c.hash, commits.c.parents).where(in_repo, commits.c.state == CommitState.PENDING)
    pending = db.execute(query.order_by(commits.c.rank, commits.c.hash).limit(SLICE_COMMITS)).all()
    related = {commit for row in pending for commit in (row.hash, *row.parents[:1])}
    headrooms = select(commits.c.hash, commits.c.headroom).where(in_repo, among(commits.c.hash, related))
    return pending, dict(db.execute(headrooms).all())


def _objects_with(job: Job, repo: Repo, pending: Pending) -> Objects:
    objects = Objects(git_folder(job, repo, fetch=False) / "objects")
    if all(objects.commit(row.hash) for row in pending):
        return objects
    return Objects(git_folder(job, repo, fetch=True) / "objects")  # another worker's mirror listed them


def _batches(objects: Objects, keys: BlobKeys, pending: Pending, headrooms: Headrooms) -> Iterator[list[Step]]:
    deadline = time.monotonic() + SLICE_SECONDS
    steps, changes = [], 0
    for commit, parents in pending:
        steps.append(step := step_to(objects, keys, commit, parents, headrooms))
        headrooms[commit] = step.headroom
        if (changes := changes + len(step.deltas)) > BATCH_CHANGES:
            yield steps
            steps, changes = [], 0
            if time.monotonic() > deadline:
                break
    if steps:
        yield steps


def _parsed_ahead(job: Job, objects: Objects, batches: Iterator[list[Step]]) -> Iterator[tuple[list[Step], Layouts]]:
    """Each batch with its blobs stored. The parsers work on the next one while the caller has this one."""

    def store(steps: list[Step]) -> tuple[list[Step], Layouts]:
        return steps, store_blobs(job, objects.folder, (file for step in steps for file in step.files()))

    with ThreadPoolExecutor(1) as ahead:
        last = None
        for steps in batches:
            waiting, last = last, ahead.submit(store, steps)
            if waiting:
                yield waiting.result()
        if last:
            yield last.result()


def _index_batch(job: Job, steps: list[Step], layouts: Layouts) -> None:
    rewrites = {step.commit: rewrites_of(step.deltas, layouts) for step in steps}
    digests = {digest for found in rewrites.values() for rewrite in found for digest in rewrite.digests()}
    with job.transaction() as db:
        pieces = load_pieces(db, job.repo_id, digests)
        changes = {step.commit: describe(step.deltas, rewrites[step.commit], pieces) for step in steps}
        _store(db, job.repo_id, steps, changes)


def _store(db: Connection, repo_id: int, steps: list[Step], changes: dict[str, Changes]) -> None:
    if redone := [step.commit for step in steps if step.is_redone]:
        for table in (file_changes, symbol_changes):
            db.execute(table.delete().where(table.c.repo_id == repo_id, among(table.c.commit, redone)))
        outdate_caches(db, repo_id)
    files = ((commit, *change) for commit, (found, _) in changes.items() for change in found)
    insert_rows(db, file_changes, repo_id, ("commit", *FileChange._fields), files)
    symbols = ((commit, *change) for commit, (_, found) in changes.items() for change in found)
    insert_rows(db, symbol_changes, repo_id, ("commit", *SymbolChange._fields), symbols)

    # A former tip no longer needs the manifest that made it searchable early.
    replayable = [step.commit for step in steps if step.state == CommitState.DONE and step.manifest is None]
    db.execute(manifests.delete().where(manifests.c.repo_id == repo_id, among(manifests.c.commit, replayable)))
    for step in steps:
        if step.manifest is not None:
            row = insert(manifests).values(repo_id=repo_id, commit=step.commit, files=step.manifest)
            db.execute(row.on_conflict_do_nothing())
        COMMITS.labels(step.state).inc()
    db.execute(
        commits.update().where(commits.c.repo_id == repo_id, commits.c.hash == bindparam("commit")),
        [{"commit": step.commit, "state": step.state, "headroom": step.headroom} for step in steps],
    )
