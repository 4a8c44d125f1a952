"""The embedding stages: the tips first, then the past.

A hosted model embeds every version. A local one takes the last version of each symbol that no longer exists, and the
retrieve service lends the other versions a vector from the same symbol.
"""

import time

from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.stages.space_writer import SpaceWriter, mark_complete, with_vectors
from gyrus_ingest.stages.vector_backlog import (
    Backlog,
    all_versions,
    last_files_of_old_symbols,
    tip_files,
    tip_roles,
    wanted_passages,
)
from gyrus_shared.embedders.spaces import Space, wanted_space
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.passages import Passage, worth_embedding
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.roles import File
from gyrus_shared.jobs.job import Job
from gyrus_shared.source.roles import Roles
from gyrus_shared.tables.index import embedded_files, vectors

LOCAL_SECONDS, HOSTED_SECONDS = 3, 10  # of a slice
LOCAL_GROUP, HOSTED_GROUP = 8, 512  # files looked at together; a provider needs enough for several requests at once
SLICE_VERSIONS = 16 * HOSTED_GROUP


def embed_tips(job: Job, repo: Repo) -> bool:
    space = wanted_space(local_only=repo.scope.local_only)
    with job.transaction() as db:
        roles = tip_roles(db, repo)
        backlog = tip_files(db, repo, space, roles)
    if finished := _embed_for_a_while(job, repo, space, backlog, roles, whole=True):
        with job.transaction() as db:
            mark_complete(db, repo, space)
    return finished


def embed_past(job: Job, repo: Repo) -> bool:
    space = wanted_space(local_only=repo.scope.local_only)
    with job.transaction() as db:
        roles = tip_roles(db, repo)
        if space.provider:
            backlog = all_versions(db, repo, space, SLICE_VERSIONS)
        else:
            backlog = last_files_of_old_symbols(db, repo, space)
    return _embed_for_a_while(job, repo, space, backlog, roles, whole=space.provider is not None)


def _embed_for_a_while(job: Job, repo: Repo, space: Space, backlog: Backlog, roles: Roles, *, whole: bool) -> bool:
    files, done, total = backlog
    if not files:
        return True
    if not (writer := SpaceWriter.open(job, repo, space)):
        return False
    size, seconds = (HOSTED_GROUP, HOSTED_SECONDS) if space.provider else (LOCAL_GROUP, LOCAL_SECONDS)
    deadline, at_once = time.monotonic() + seconds, writer.embedder.at_once
    for start in range(0, len(files), size):
        group = files[start : start + size]
        with job.transaction() as db:
            missing = _missing_passages(db, repo.id, space, group, roles, whole=whole)
        for first in range(0, len(missing), at_once):
            out_of_time = first and time.monotonic() > deadline
            if out_of_time or writer.is_withheld() or not writer.add(missing[first : first + at_once]):
                return False
        with job.transaction() as db:
            _mark_embedded(db, repo.id, space, group, whole=whole)
            job.report(db, done := done + len(group), total)
        if time.monotonic() > deadline:
            break
    return done == total


def _missing_passages(
    db: Connection, repo_id: int, space: Space, files: list[File], roles: Roles, *, whole: bool
) -> list[Passage]:
    documents = load_documents(db, repo_id, files)
    if whole:
        wanted = wanted_passages(documents, space, roles)
        have = with_vectors(db, repo_id, space, vectors.c.passage, wanted)
        return [passage for digest, passage in wanted.items() if digest not in have]
    # A symbol that has no vector at all is what an old file is embedded for, and one version of it is enough.
    symbols: dict[str, list[Passage]] = {}
    for document in documents:
        found: dict[str, list[Passage]] = {}
        for passage in worth_embedding(document, roles):
            found.setdefault(passage.piece.def_key(passage.path), []).append(passage)
        symbols = found | symbols
    have = with_vectors(db, repo_id, space, vectors.c.def_key, symbols)
    return [passage for key, passages in symbols.items() if key not in have for passage in passages]


def _mark_embedded(db: Connection, repo_id: int, space: Space, files: list[File], *, whole: bool) -> None:
    mark = insert(embedded_files).values(repo_id=repo_id, space=space.name, whole=whole)
    mark = mark.on_conflict_do_update(embedded_files.primary_key, set_={"whole": embedded_files.c.whole | whole})
    db.execute(mark, [{"path": path, "blob": blob} for path, blob in files])
