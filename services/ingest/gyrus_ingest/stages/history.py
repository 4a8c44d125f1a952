"""The history stage: a batch of commits, oldest first, becomes file changes and symbol versions in one transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import Counter
from sqlalchemy import Connection, Row, bindparam, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.blobs.storing import store_blobs
from gyrus_ingest.bulk import insert_rows
from gyrus_ingest.changes.deltas import Delta, deltas_of
from gyrus_ingest.changes.describing import describe
from gyrus_ingest.changes.rewrites import rewrites_of
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.sources import git_folder
from gyrus_ingest.git.store import Unreadable
from gyrus_ingest.jobs import Job, request_job
from gyrus_ingest.stages.upkeep import outdate_caches
from gyrus_shared.database import among
from gyrus_shared.index.changes import FileChange, SymbolChange
from gyrus_shared.index.commits import CommitState, Manifest
from gyrus_shared.index.documents import load_pieces
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables import commits, file_changes, manifests, symbol_changes

COMMITS = Counter("gyrus_ingest_commits", "Commits indexed", ["state"])

BATCH_COMMITS = 500
BATCH_CHANGES = 1500
# A manifest is due after as many changes as it has files, so manifests never outweigh the changes themselves.
MIN_HEADROOM = 1000

Pending = Sequence[Row[str, list[str]]]  # commits and their parents


@dataclass
class Step:
    """One commit, compared with its parents."""

    commit: str
    state: CommitState
    deltas: list[Delta]
    manifest: Manifest | None = None
    headroom: int | None = None
    may_have_new_blobs: bool = False  # in its manifest: no indexed commit led up to it
    is_redone: bool = False


def index_history(job: Job, repo: Repo) -> bool:
    keys = BlobKeys(repo.scope)
    with job.transaction() as db:
        if keys.recipe != repo.recipe:  # the index was made by another release, or the globs have just changed
            request_job(db, repo.id, Stage.TIP)
            return True
        pending, headrooms = _next_commits(db, repo.id)
    if pending:
        objects = _objects_with(repo, pending)
        steps = list(_compare(objects, keys, pending, headrooms))
        layouts = store_blobs(job, objects.folder, (file for step in steps for file in _files_of(step)))
        rewrites = {step.commit: rewrites_of(step.deltas, layouts) for step in steps}
        with job.transaction() as db:
            digests = {digest for found in rewrites.values() for rewrite in found for digest in rewrite.digests()}
            pieces = load_pieces(db, repo.id, digests)
            changes = {step.commit: describe(step.deltas, rewrites[step.commit], pieces) for step in steps}
            _store(db, repo.id, steps, changes)
    with job.transaction() as db:
        counts = select(func.count().filter(commits.c.state != CommitState.PENDING), func.count())
        done, total = db.execute(counts.where(commits.c.repo_id == repo.id)).one()
        job.report(db, done, total)
    return bool(done == total)


def _next_commits(db: Connection, repo_id: int) -> tuple[Pending, dict[str, int | None]]:
    """The batch, and the headroom of those of its commits and their parents that have been indexed."""
    in_repo = commits.c.repo_id == repo_id
    query = select(commits.c.hash, commits.c.parents).where(in_repo, commits.c.state == CommitState.PENDING)
    pending = db.execute(query.order_by(commits.c.rank, commits.c.hash).limit(BATCH_COMMITS)).all()
    related = {commit for row in pending for commit in (row.hash, *row.parents[:1])}
    headrooms = select(commits.c.hash, commits.c.headroom).where(in_repo, among(commits.c.hash, related))
    return pending, dict(db.execute(headrooms).all())


def _objects_with(repo: Repo, pending: Pending) -> Objects:
    objects = Objects(git_folder(repo, fetch=False) / "objects")
    if all(objects.commit(row.hash) for row in pending):
        return objects
    return Objects(git_folder(repo, fetch=True) / "objects")  # another worker's mirror listed them


def _compare(objects: Objects, keys: BlobKeys, pending: Pending, headrooms: dict[str, int | None]) -> Iterator[Step]:
    changes = 0
    for commit, parents in pending:
        inherited = headrooms.get(parents[0]) if parents else None
        step = _step(objects, keys, commit, parents, inherited, headrooms.get(commit) is not None)
        if step.state != CommitState.UNREADABLE:
            headrooms[commit] = step.headroom
        yield step
        changes += len(step.deltas)
        if changes > BATCH_CHANGES:
            return


def _step(
    objects: Objects, keys: BlobKeys, commit: str, parents: list[str], inherited: int | None, is_redone: bool
) -> Step:
    try:
        step = Step(commit, CommitState.DONE, deltas_of(objects, keys, commit, parents), is_redone=is_redone)
    except Unreadable:
        step = Step(commit, CommitState.BASELINE, [], is_redone=is_redone)
        inherited = None
    step.headroom = (inherited or 0) - 1 - len(step.deltas)
    if step.headroom <= 0:
        try:
            step.manifest = keys.manifest(objects.files(objects.tree_of(commit)))
        except Unreadable:
            return Step(commit, CommitState.UNREADABLE, [])
        step.headroom, step.may_have_new_blobs = max(MIN_HEADROOM, len(step.manifest)), inherited is None
    return step


def _files_of(step: Step) -> Iterator[tuple[str, str]]:
    for delta in step.deltas:
        yield from ((delta.path, key) for key in delta.blobs())
    if step.manifest and step.may_have_new_blobs:
        yield from step.manifest.items()


def _store(
    db: Connection, repo_id: int, steps: list[Step], changes: dict[str, tuple[list[FileChange], list[SymbolChange]]]
) -> None:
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
