"""Which repository a note belongs to, given that notes outlive their repository.

A note keeps the id of the repository that it was written for, which decides who reads it. Once that one is removed, its
row in `removed_repos` names a holder: the repository that the notes are listed under and anchored in.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select, union

from gyrus_shared.database import among
from gyrus_shared.errors import NotFound
from gyrus_shared.index.repos import find_repo
from gyrus_shared.tables.index import removed_repos, repos

_removed = removed_repos.c


class NoteOwnerRepo(NamedTuple):
    """The repository that a note is shown under."""

    id: int
    name: str
    is_removed: bool
    has_anchors: bool = True  # false where the anchors have moved on to a repository that the caller is not granted


def holders_of(db: Connection, repo_ids: Iterable[int | None]) -> dict[int | None, NoteOwnerRepo]:
    """The repository that notes are shown under, by their `repo_id`.

    Those that the caller is not granted are left out.
    """
    wanted = set(filter(None, repo_ids))
    found = _indexed(db, wanted)
    if not (rest := wanted - found.keys()):
        return found
    rows = db.execute(removed_repos.select().where(among(_removed.id, rest))).all()
    holder_ids = {row.holder_id for row in rows}
    removed = db.execute(select(_removed.id, _removed.name).where(among(_removed.id, holder_ids)))
    holders = _indexed(db, holder_ids) | {row.id: NoteOwnerRepo(row.id, row.name, is_removed=True) for row in removed}
    for row in rows:
        found[row.id] = holders.get(row.holder_id) or NoteOwnerRepo(
            row.id, row.name, is_removed=True, has_anchors=False
        )
    return found


def held_by(db: Connection, holder_ids: Iterable[int]) -> list[int]:
    """The `repo_id` of every note that belongs to these repositories."""
    ids = set(holder_ids)
    return sorted(ids.union(db.scalars(select(_removed.id).where(among(_removed.holder_id, ids)))))


def removed_named(db: Connection, name: str) -> list[int]:
    """The removed repositories of that name whose notes are shown under it."""
    ids = db.scalars(select(_removed.id).where(_removed.name == name)).all()
    holders = holders_of(db, ids)
    return [repo_id for repo_id in ids if holders[repo_id].id == repo_id]


def note_repo_ids(db: Connection, name: str) -> list[int]:
    """The `repo_id` of every note of the indexed repository of that name or, if there is none, of a removed one."""
    try:
        return held_by(db, [find_repo(db, name).id])
    except NotFound:
        if not (removed := removed_named(db, name)):
            raise
        return held_by(db, removed)


def require_known(db: Connection, repo_ids: Iterable[int | None]) -> None:
    """Stands in for a foreign key, which cannot point at two tables. Call it under the lock on the tenant's notes."""
    if wanted := set(filter(None, repo_ids)):
        known = union(*(select(table.c.id).where(among(table.c.id, wanted)) for table in (repos, removed_repos)))
        if wanted.difference(db.scalars(known)):
            raise NotFound("The repository has just been removed.")


def _indexed(db: Connection, ids: set[int]) -> dict[int | None, NoteOwnerRepo]:
    rows = db.execute(select(repos.c.id, repos.c.name).where(among(repos.c.id, ids))).all() if ids else []
    return {row.id: NoteOwnerRepo(row.id, row.name, is_removed=False) for row in rows}
