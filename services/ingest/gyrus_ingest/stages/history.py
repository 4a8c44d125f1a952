"""The history stage: a batch of commits, oldest first, becomes file changes and symbol versions in one transaction."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import Counter
from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.blobs.storing import Layouts, store_blobs
from gyrus_ingest.bulk import insert_rows
from gyrus_ingest.changes.describing import describe
from gyrus_ingest.changes.rewrites import rewrites_of
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.repos.fetching import git_folder
from gyrus_ingest.search.on_demand import request_heads
from gyrus_ingest.stages.commits import read_commits_again
from gyrus_ingest.stages.rebuilding import finish_rebuild
from gyrus_ingest.stages.steps import CommitStep, Headrooms, step_to
from gyrus_ingest.stages.upkeep import outdate_caches
from gyrus_shared.database import among
from gyrus_shared.index.changes import FileChange, SymbolChange
from gyrus_shared.index.commits import CommitState
from gyrus_shared.index.documents import load_pieces
from gyrus_shared.index.jobs import request_job
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.job import Job
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables.index import commits, file_changes, manifests, repos, symbol_changes

COMMITS = Counter("gyrus_ingest_commits", "Commits indexed", ["state"])

SLICE_COMMITS = 1000
SLICE_SECONDS = 4
BATCH_CHANGES = 600

Pending = Sequence[tuple[str, list[str]]]  # commits and their parents
Changes = tuple[list[FileChange], list[SymbolChange]]

_WAITING = (commits.c.state == CommitState.PENDING) | commits.c.redo


def index_history(job: Job, repo: Repo) -> bool:
    keys = BlobKeys(repo.scope)
    with job.transaction() as db:
        if keys.recipe != repo.recipe:  # the index was made by another release, or the globs have just changed
            request_job(db, repo.id, Stage.TIP)
            return True
        waiting = select(commits.c.hash, commits.c.parents).where(commits.c.repo_id == repo.id, _WAITING)
        oldest = db.execute(waiting.order_by(commits.c.rank, commits.c.hash).limit(SLICE_COMMITS))
        pending = [(commit, parents) for commit, parents in oldest]

    if pending:
        index_commits(job, _objects_with(job, repo, pending), keys, pending, SLICE_SECONDS)

    with job.transaction() as db:
        counts = select(func.count().filter(~_WAITING), func.count())
        done, total = db.execute(counts.where(commits.c.repo_id == repo.id)).one()
        job.report(db, done, total)
        if done == total:
            finish_rebuild(db, repo)
            request_heads(db, list_repos(db, repos.c.id == repo.id)[0])
    return bool(done == total)


def index_commits(job: Job, objects: Objects, keys: BlobKeys, pending: Pending, seconds: float = math.inf) -> None:
    """Indexes as many commits as there is time for. Each must come after its first parent."""
    related = {commit for oid, parents in pending for commit in (oid, *parents[:1])}
    with job.transaction() as db:
        query = select(commits.c.hash, commits.c.headroom).where(commits.c.repo_id == job.repo_id)
        headrooms = dict(db.execute(query.where(among(commits.c.hash, related))).all())
    for steps, layouts in _parsed_ahead(job, objects, _batches(objects, keys, pending, headrooms, seconds)):
        _index_batch(job, objects, steps, layouts)


def _objects_with(job: Job, repo: Repo, pending: Pending) -> Objects:
    objects = Objects(git_folder(job, repo, fetch=False) / "objects")
    if all(objects.commit(commit) for commit, _ in pending):
        return objects
    return Objects(git_folder(job, repo, fetch=True) / "objects")  # another worker's mirror listed them


def _batches(
    objects: Objects, keys: BlobKeys, pending: Pending, headrooms: Headrooms, seconds: float
) -> Iterator[list[CommitStep]]:
    deadline = time.monotonic() + seconds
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


def _parsed_ahead(
    job: Job, objects: Objects, batches: Iterator[list[CommitStep]]
) -> Iterator[tuple[list[CommitStep], Layouts]]:
    """Each batch with its blobs stored. The parsers work on the next one while the caller has this one."""

    def store(steps: list[CommitStep]) -> tuple[list[CommitStep], Layouts]:
        return steps, store_blobs(job, objects.folder, (file for step in steps for file in step.files()))

    with ThreadPoolExecutor(1) as ahead:
        last = None
        for steps in batches:
            waiting, last = last, ahead.submit(store, steps)
            if waiting:
                yield waiting.result()
        if last:
            yield last.result()


def _index_batch(job: Job, objects: Objects, steps: list[CommitStep], layouts: Layouts) -> None:
    rewrites = {step.commit: rewrites_of(step.deltas, layouts) for step in steps}
    digests = {digest for found in rewrites.values() for rewrite in found for digest in rewrite.digests()}
    with job.transaction() as db:
        pieces = load_pieces(db, job.repo_id, digests)
        changes = {step.commit: describe(step.deltas, rewrites[step.commit], pieces) for step in steps}
        _store(db, job.repo_id, _ready_to_store(db, job.repo_id, objects, steps), changes)


def _ready_to_store(db: Connection, repo_id: int, objects: Objects, steps: list[CommitStep]) -> list[CommitStep]:
    """Deletes the old rows of commits that were indexed before.

    A commit that git can now read less well keeps its rows.
    """
    if not (redone := [step.commit for step in steps if step.is_redone]):
        return steps
    rebuilt = commits.update().where(commits.c.repo_id == repo_id, among(commits.c.hash, redone), commits.c.redo)
    states: dict[str, str] = dict(
        db.execute(rebuilt.values(redo=False).returning(commits.c.hash, commits.c.state)).all()
    )
    read_commits_again(db, repo_id, objects, states)
    if len(states) < len(redone):  # a rebuild does this once, at its end
        outdate_caches(db, repo_id)
    steps = [step for step in steps if step.state in (CommitState.DONE, states.get(step.commit, step.state))]
    for table in (file_changes, symbol_changes):
        replaced = among(table.c.commit, [step.commit for step in steps if step.is_redone])
        db.execute(table.delete().where(table.c.repo_id == repo_id, replaced))
    return steps


def _store(db: Connection, repo_id: int, steps: list[CommitStep], changes: dict[str, Changes]) -> None:
    if not steps:
        return
    files = ((step.commit, *change) for step in steps for change in changes[step.commit][0])
    insert_rows(db, file_changes, repo_id, ("commit", *FileChange._fields), files)
    symbols = ((step.commit, *change) for step in steps for change in changes[step.commit][1])
    insert_rows(db, symbol_changes, repo_id, ("commit", *SymbolChange._fields), symbols)

    # A former tip no longer needs the manifest that made it searchable early.
    replayable = [step.commit for step in steps if step.state == CommitState.DONE and step.manifest is None]
    db.execute(manifests.delete().where(manifests.c.repo_id == repo_id, among(manifests.c.commit, replayable)))
    for step in steps:
        if step.manifest is not None:
            row = insert(manifests).values(repo_id=repo_id, commit=step.commit, files=step.manifest)
            db.execute(row.on_conflict_do_update(manifests.primary_key, set_={"files": row.excluded.files}))
        COMMITS.labels(step.state).inc()
    db.execute(
        commits.update()
        .where(commits.c.repo_id == repo_id, commits.c.hash == bindparam("commit"))
        .values(sequence=func.nextval("commit_sequence")),
        [{"commit": step.commit, "state": step.state, "headroom": step.headroom} for step in steps],
    )
