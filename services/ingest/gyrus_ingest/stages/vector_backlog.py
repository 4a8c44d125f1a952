"""Which file versions each embedding stage wants, and which of their passages."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

from gyrus_shared.embedders.spaces import Space
from gyrus_shared.errors import GyrusError
from gyrus_shared.index.changes import SymbolChangeKind
from gyrus_shared.index.commits import manifest_at
from gyrus_shared.index.documents import Document, load_documents
from gyrus_shared.index.passages import Passage, passages_of, runs_of, worth_embedding
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.index.roles import File, roles_among
from gyrus_shared.source.roles import WITHOUT_CONTEXT, Role, Roles
from gyrus_shared.tables.index import commits, embedded_files, symbol_changes

# By path, so that a file's versions come together and the passages that they share are looked at once.
_VERSIONS_LEFT = """
    WITH versions AS (
        SELECT path, blob FROM file_changes WHERE repo_id = :repo AND blob IS NOT NULL
        UNION SELECT key, value FROM manifests, jsonb_each_text(files) WHERE repo_id = :repo
    )
    SELECT path, blob, count(*) OVER () AS remaining, (SELECT count(*) FROM versions) AS total FROM (
        TABLE versions EXCEPT SELECT path, blob FROM embedded_files WHERE repo_id = :repo AND space = :space
    ) missing
    ORDER BY path, blob LIMIT :limit
"""


class Backlog(NamedTuple):
    files: list[File]  # those that come next
    done: int
    total: int


def tip_roles(db: Connection, repo: Repo) -> Roles:
    """They also stand for those of other commits, where all that they decide is how many vectors a file gets."""
    files = manifest_at(db, repo.id, repo.tip) if repo.tip else {}
    return roles_among(files.items(), lambda context: load_documents(db, repo.id, context))


def tip_files(db: Connection, repo: Repo, space: Space, roles: Roles) -> Backlog:
    """At the revision that someone is waiting for, the one that is checked out, and the default branch's tip."""
    files: dict[File, None] = {}
    for revision in dict.fromkeys((repo.scope.first or "HEAD", "HEAD", None)):
        with suppress(GyrusError):
            files |= dict.fromkeys(manifest_at(db, repo.id, resolve(db, repo, revision)).items())
    by_role = sorted(files, key=lambda file: list(Role).index(roles.of(file[0])))
    return _backlog(by_role, embedded(db, repo.id, space, whole=True))


def last_files_of_old_symbols(db: Connection, repo: Repo, space: Space) -> Backlog:
    gone = symbol_changes.c.change.in_([SymbolChangeKind.DELETED, SymbolChangeKind.MOVED, SymbolChangeKind.RENAMED])
    path = func.coalesce(symbol_changes.c.old_path, symbol_changes.c.path)
    query = (
        select(path, symbol_changes.c.old_blob)
        .join(commits, (commits.c.repo_id == repo.id) & (commits.c.hash == symbol_changes.c.commit))
        .where(symbol_changes.c.repo_id == repo.id, gone)
        .group_by(path, symbol_changes.c.old_blob)
        .order_by(func.max(commits.c.rank).desc(), path)
    )
    return _backlog([(path, blob) for path, blob in db.execute(query)], embedded(db, repo.id, space, whole=False))


def all_versions(db: Connection, repo: Repo, space: Space, limit: int | None) -> Backlog:
    rows = db.execute(text(_VERSIONS_LEFT), {"repo": repo.id, "space": space.name, "limit": limit}).all()
    remaining, total = (rows[0].remaining, rows[0].total) if rows else (0, 0)
    return Backlog([(row.path, row.blob) for row in rows], total - remaining, total)


def embedded(db: Connection, repo_id: int, space: Space, *, whole: bool) -> set[File]:
    query = select(embedded_files.c.path, embedded_files.c.blob).where(
        embedded_files.c.repo_id == repo_id,
        embedded_files.c.space == space.name,
        embedded_files.c.whole | (not whole),
    )
    return {(path, blob) for path, blob in db.execute(query)}


def wanted_passages(
    documents: Iterable[Document], space: Space, roles: Roles = WITHOUT_CONTEXT
) -> dict[bytes, Passage]:
    """By digest: all of them for a hosted model, and what it can afford for a local one."""
    affordable = (passage for document in documents for passage in worth_embedding(document, roles))
    wanted: dict[bytes, Passage] = {}
    for passage in _passages_of_new_runs(documents) if space.provider else affordable:
        wanted.setdefault(passage.digest(), passage)
    return wanted


def _passages_of_new_runs(documents: Iterable[Document]) -> Iterator[Passage]:
    """Cutting is the slow step, and a version mostly has the runs of the last. The passages' lines mean nothing."""
    seen = set()
    for document in documents:
        for run in runs_of(document.pieces):
            pieces = document.pieces[run.start : run.stop]
            if (key := (document.path, *pieces)) not in seen:
                seen.add(key)
                yield from passages_of(Document.of(document.path, document.blob, document.language, pieces))


def _backlog(files: list[File], done: set[File]) -> Backlog:
    left = [file for file in files if file not in done]
    return Backlog(left, len(files) - len(left), len(files))
