"""Local-only applies to the code itself, so it passes to every other index of the same code."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, literal, select, union_all
from sqlalchemy.dialects.postgresql import JSONB

from gyrus_ingest.git.roots import LocalHistory
from gyrus_shared.database import among
from gyrus_shared.forges.addresses import Address
from gyrus_shared.index.repos import list_repos
from gyrus_shared.tables.index import commits, removed_repos, repos

_LOCAL_ONLY = {"local_only": True}
_IS_LOCAL_ONLY = repos.c.scope.contains(_LOCAL_ONLY)
# A removed one counts until its history is indexed again. From then on the new repository's setting holds.
_WAS_LOCAL_ONLY = removed_repos.c.local_only & (removed_repos.c.holder_id == removed_repos.c.id)


def same_source(one: str, other: str) -> bool:
    """The same folder, or the same host and path by whichever transport."""
    return _place(one) == _place(other)


def source_is_local_only(db: Connection, source: str) -> bool:
    return any(same_source(row.source, source) for row in _local_only(db))


def history_is_local_only(db: Connection, history: LocalHistory) -> bool:
    """Whether it has a commit in common with a repository that is, or was when it was removed."""
    if any(commit and history.objects.commit(commit) for row in _local_only(db) for commit in (row.root, row.tip)):
        return True
    # A shallow clone may hold neither the other's root nor its tip.
    of_local_only = commits.c.repo_id.in_(select(repos.c.id).where(_IS_LOCAL_ONLY))
    return bool(db.scalar(select(exists().where(of_local_only, commits.c.hash == history.root))))


def make_local_only(db: Connection, which: ColumnElement[bool]) -> None:
    db.execute(repos.update().where(which).values(scope=repos.c.scope + literal(_LOCAL_ONLY, JSONB)))


def make_source_local_only(db: Connection, source: str) -> None:
    twins = [repo.id for repo in list_repos(db, ~_IS_LOCAL_ONLY) if same_source(repo.source, source)]
    make_local_only(db, among(repos.c.id, twins))


def _local_only(db: Connection) -> Sequence[Row[Any]]:
    indexed = select(*repos.c["source", "root", "tip"]).where(_IS_LOCAL_ONLY)
    removed = select(*removed_repos.c["source", "root", "tip"]).where(_WAS_LOCAL_ONLY)
    return db.execute(union_all(indexed, removed)).all()


def _place(source: str) -> object:
    address = None if source.startswith("/") else Address.parse(source)
    return (address.host, address.path.lower().removesuffix(".git")) if address else source
