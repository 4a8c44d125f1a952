"""Deletes the vectors of text that has left the index: by a force push, a deleted branch or new masking."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select, text, tuple_, union

from gyrus_ingest.bulk import insert_rows
from gyrus_ingest.embedding.backlog import clear_backlog
from gyrus_ingest.embedding.passages import distinct_passages
from gyrus_ingest.search.segments import lock_index
from gyrus_ingest.search.vector_packs import mark_stale, refresh_vector_packs
from gyrus_shared.database import among
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import list_repos
from gyrus_shared.index.roles import File
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import VECTOR_PURGE, Lane
from gyrus_shared.jobs.queue import enqueue, revoke_lease
from gyrus_shared.tables.embedding import vector_purges
from gyrus_shared.tables.index import embedded_files, repos, vector_spaces, vectors
from gyrus_shared.tables.jobs import jobs
from gyrus_shared.tables.search import file_versions

PATHS_AT_ONCE = 100
VERSIONS_AT_ONCE = 20

_VERSIONS = """
    SELECT path, blob FROM file_changes WHERE repo_id = :repo AND path = ANY (:paths) AND blob IS NOT NULL
    UNION
    SELECT path, files ->> path FROM manifests, unnest(CAST(:paths AS text[])) path
    WHERE repo_id = :repo AND files ? path
"""


def request_purge(db: Connection, repo_id: int, paths: Iterable[str] | None) -> None:
    """Marks these paths, or all with None, for `purge_vectors`."""
    if not db.scalar(select(vector_spaces.c.space).filter_by(repo_id=repo_id).limit(1)):
        return
    clear_backlog(db, repo_id)
    # Otherwise a job that has already read such text could store its vector after the purge.
    revoke_lease(db, jobs.c.repo_id == repo_id, jobs.c.lane == Lane.VECTORS)
    if paths is None:
        by_table = (select(table.c.path).filter_by(repo_id=repo_id) for table in (vectors, embedded_files))
        paths = db.scalars(union(*by_table)).all()
    insert_rows(db, vector_purges, repo_id, ("path",), ((path,) for path in set(paths)))
    enqueue(db, VECTOR_PURGE, repo_id)


def purge_vectors(job: Job) -> None:
    """Some paths at a time. At the end, the copies that are laid out beside segments are replaced."""
    with job.transaction() as db:
        [repo] = list_repos(db, repos.c.id == job.repo_id)
        lock_index(db, repo.id)
        waiting = select(vector_purges.c.path).filter_by(repo_id=repo.id).limit(PATHS_AT_ONCE)
        if paths := db.scalars(waiting).all():
            _purge(db, repo.id, paths)
            db.execute(vector_purges.delete().filter_by(repo_id=repo.id).where(among(vector_purges.c.path, paths)))
            job.pause(db)
            return
    refresh_vector_packs(job, repo, is_final=True)


def _purge(db: Connection, repo_id: int, paths: Collection[str]) -> None:
    # What was embedded is read first, so each of its versions that still exists is among those read next.
    doomed: dict[str, set[bytes]] = {}
    stored = select(vectors.c.path, vectors.c.passage).filter_by(repo_id=repo_id).where(among(vectors.c.path, paths))
    for path, digest in db.execute(stored):
        doomed.setdefault(path, set()).add(digest)
    marks = select(*embedded_files.c["path", "blob"]).filter_by(repo_id=repo_id)
    marked = set(db.execute(marks.where(among(embedded_files.c.path, paths))).tuples())
    versions = set(db.execute(text(_VERSIONS), {"repo": repo_id, "paths": list(paths)}).tuples())

    for path, digests in doomed.items():
        own = sorted((file for file in versions if file[0] == path), key=lambda file: file not in marked)
        _discard_those_in_use(db, repo_id, own, digests)
    gone = tuple_(*embedded_files.c["path", "blob"]).in_(marked - versions)
    db.execute(embedded_files.delete().filter_by(repo_id=repo_id).where(gone))
    if changed := [path for path, digests in doomed.items() if digests]:
        unused = among(vectors.c.passage, set().union(*doomed.values()))
        db.execute(vectors.delete().filter_by(repo_id=repo_id).where(among(vectors.c.path, changed), unused))
        counted = vector_spaces.update().filter_by(repo_id=repo_id).values(vectors=vector_spaces.c.vectors + 1)
        for space in db.scalars(counted.returning(vector_spaces.c.space)).all():
            mark_stale(db, repo_id, space, among(file_versions.c.path, changed))


def _discard_those_in_use(db: Connection, repo_id: int, versions: list[File], digests: set[bytes]) -> None:
    for start in range(0, len(versions), VERSIONS_AT_ONCE):
        documents = load_documents(db, repo_id, versions[start : start + VERSIONS_AT_ONCE])
        digests.difference_update(passage.digest() for passage in distinct_passages(documents))
        if not digests:
            return
