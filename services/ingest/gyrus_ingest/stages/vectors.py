"""The embedding stages: every passage at the tips, then the last version of each symbol that no longer exists.

Other versions get no vector of their own; the retrieve service lends them one from the same symbol.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import Counter
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.jobs import Job
from gyrus_shared.database import among
from gyrus_shared.embedder import Embedder, load_embedder, vector_space
from gyrus_shared.errors import GyrusError
from gyrus_shared.index.changes import SymbolChangeKind
from gyrus_shared.index.commits import manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.passages import Passage, passages_of, worth_embedding
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.roles import Role, role_of
from gyrus_shared.tables import commits, embedded_files, repos, symbol_changes, vectors

PASSAGES = Counter("gyrus_ingest_embedded_passages", "Passages embedded")

SLICE_SECONDS = 3
GROUP_FILES = 8
BATCH_PASSAGES = 128


class File(NamedTuple):
    path: str
    blob: str
    rank: int


def embed_tips(job: Job, repo: Repo) -> bool:
    with job.transaction() as db:
        files = {(file.path, file.blob): file for file in _files_at_tips(db, repo)}
        embedded = _embedded(db, repo.id, whole=True)
    by_role = sorted(files.values(), key=lambda file: list(Role).index(role_of(file.path)))
    return _embed_for_a_while(job, [file for file in by_role if file[:2] not in embedded], len(files), whole=True)


def embed_old_symbols(job: Job, repo: Repo) -> bool:
    gone = symbol_changes.c.change.in_([SymbolChangeKind.DELETED, SymbolChangeKind.MOVED, SymbolChangeKind.RENAMED])
    path, rank = func.coalesce(symbol_changes.c.old_path, symbol_changes.c.path), func.max(commits.c.rank)
    query = (
        select(path, symbol_changes.c.old_blob, rank)
        .join(commits, (commits.c.repo_id == repo.id) & (commits.c.hash == symbol_changes.c.commit))
        .where(symbol_changes.c.repo_id == repo.id, gone)
        .group_by(path, symbol_changes.c.old_blob)
        .order_by(rank.desc(), path)
    )
    with job.transaction() as db:
        files = [File(*row) for row in db.execute(query)]
        embedded = _embedded(db, repo.id, whole=False)
    return _embed_for_a_while(job, [file for file in files if file[:2] not in embedded], len(files), whole=False)


def _files_at_tips(db: Connection, repo: Repo) -> Iterator[File]:
    """The revision that someone is waiting for, the one that is checked out, and the default branch's tip."""
    for revision in dict.fromkeys((repo.scope.first or "HEAD", "HEAD", None)):
        with suppress(GyrusError):
            commit = resolve(db, repo, revision)
            rank = db.scalar(select(commits.c.rank).where(commits.c.repo_id == repo.id, commits.c.hash == commit))
            yield from (File(path, blob, rank or 0) for path, blob in manifest_at(db, repo.id, commit).items())


def _embedded(db: Connection, repo_id: int, *, whole: bool) -> set[tuple[str, str]]:
    query = select(embedded_files.c.path, embedded_files.c.blob).where(
        embedded_files.c.repo_id == repo_id,
        embedded_files.c.space == vector_space(),
        embedded_files.c.whole | (not whole),
    )
    return {(path, blob) for path, blob in db.execute(query)}


def _embed_for_a_while(job: Job, files: list[File], total: int, *, whole: bool) -> bool:
    if not files:
        return True
    if not (embedder := load_embedder(SLICE_SECONDS)):
        return False  # still downloading
    deadline = time.monotonic() + SLICE_SECONDS
    for start in range(0, len(files), GROUP_FILES):
        group = files[start : start + GROUP_FILES]
        with job.transaction() as db:
            missing = _missing_passages(db, job.repo_id, group, whole=whole)
        for first in range(0, len(missing), BATCH_PASSAGES):
            if first and time.monotonic() > deadline:
                return False
            _embed(job, embedder, missing[first : first + BATCH_PASSAGES])
        with job.transaction() as db:
            _mark_embedded(db, job.repo_id, group, whole=whole)
            job.report(db, total - len(files) + start + len(group), total)
        if time.monotonic() > deadline:
            return False
    return True


def _missing_passages(db: Connection, repo_id: int, files: list[File], *, whole: bool) -> list[tuple[Passage, int]]:
    ranks = {(file.path, file.blob): file.rank for file in files}
    # A symbol that has no vector at all is what an old file is embedded for, and one version of it is enough.
    column = vectors.c.passage if whole else vectors.c.def_key
    wanted: dict[object, list[tuple[Passage, int]]] = {}
    for document in load_documents(db, repo_id, ranks):
        found: dict[object, list[tuple[Passage, int]]] = {}
        for passage in worth_embedding(list(passages_of(document))):
            name = passage.digest() if whole else passage.piece.def_key(passage.path)
            found.setdefault(name, []).append((passage, ranks[document.path, document.blob]))
        wanted = found | wanted
    stored = select(column).where(
        vectors.c.repo_id == repo_id, vectors.c.space == vector_space(), among(column, wanted)
    )
    have = set(db.scalars(stored))
    return [passage for name, passages in wanted.items() if name not in have for passage in passages]


def _embed(job: Job, embedder: Embedder, passages: Sequence[tuple[Passage, int]]) -> None:
    embeddings = embedder.embed_all([passage.wording() for passage, _ in passages])
    rows = [
        {
            "passage": passage.digest(),
            "path": passage.path,
            "def_key": passage.piece.def_key(passage.path),
            "sketch": passage.sketch(),
            "rank": rank,
            "embedding": embedding,
        }
        for (passage, rank), embedding in zip(passages, embeddings, strict=True)
    ]
    with job.transaction() as db:
        db.execute(insert(vectors).values(repo_id=job.repo_id, space=vector_space()).on_conflict_do_nothing(), rows)
        db.execute(
            repos.update().where(repos.c.id == job.repo_id).values(vector_generation=repos.c.vector_generation + 1)
        )
    PASSAGES.inc(len(rows))


def _mark_embedded(db: Connection, repo_id: int, files: list[File], *, whole: bool) -> None:
    mark = insert(embedded_files).values(repo_id=repo_id, space=vector_space(), whole=whole)
    mark = mark.on_conflict_do_update(embedded_files.primary_key, set_={"whole": embedded_files.c.whole | whole})
    db.execute(mark, [{"path": file.path, "blob": file.blob} for file in files])
