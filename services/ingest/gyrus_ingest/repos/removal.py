"""Removes repositories. Their index, mirror and reports go; their notes stay unless they are destroyed by name."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import ColumnElement, Connection, func, select

from gyrus_ingest.git.mirrors import remove_mirror
from gyrus_ingest.repos.kept_notes import settle_notes
from gyrus_shared.database import Deadlock, transaction
from gyrus_shared.errors import NotFound
from gyrus_shared.forges.organisations import interrupt_listing
from gyrus_shared.index.removed import removed_named
from gyrus_shared.index.repos import Repo, find_repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.removal import NoteCounts, RemovalOptions, RemoveRepo, RepoRemoved
from gyrus_shared.tables.forges import organisations
from gyrus_shared.tables.index import removed_repos, repos

T = TypeVar("T")

RETRIES = 3


def remove(caller: Caller, request: RemoveRepo) -> RepoRemoved:
    with transaction(caller) as db:
        try:
            repo = find_repo(db, request.repo)
        except NotFound:
            if not (request.repo and request.delete_notes and (ids := removed_named(db, request.repo))):
                raise
            repo = None
    if not repo:  # it was removed before, and its notes were kept
        return RepoRemoved(removed=str(request.repo), **dict(settle_notes(caller, ids, request)))

    def delete(db: Connection) -> dict[int, str]:
        if repo.organisation_id and repo.upstream in ("active", "archived") and not request.dry_run:
            _exclude_from_organisation(db, repo, repo.organisation_id)
        return delete_repos(db, repos.c.id == repo.id, request)

    return RepoRemoved(removed=repo.name, **dict(finish_removal(caller, retrying(caller, delete), request)))


def retrying(caller: Caller, delete: Callable[[Connection], T]) -> T:
    """Runs a deletion for the whole tenant. It locks every row of a repository, so it can deadlock with a job."""
    for _ in range(RETRIES):
        with suppress(Deadlock), transaction(caller.tenant_id) as db:
            return delete(db)
    with transaction(caller.tenant_id) as db:
        return delete(db)


def delete_repos(db: Connection, which: ColumnElement[bool], options: RemovalOptions) -> dict[int, str]:
    """Gives their names by id. Call `finish_removal` after the commit."""
    if options.dry_run:
        return dict(db.execute(select(repos.c.id, repos.c.name).where(which)).all())
    kept = repos.c["id", "name", "source", "forge_id", "root", "tip"]
    local_only = repos.c.scope.contains({"local_only": True}).label("local_only")
    rows = db.execute(repos.delete().where(which).returning(*kept, local_only)).all()
    if rows:
        db.execute(removed_repos.insert(), [row._asdict() | {"holder_id": row.id} for row in rows])
    return {row.id: row.name for row in rows}


def finish_removal(caller: Caller, deleted: dict[int, str], options: RemovalOptions) -> NoteCounts:
    """A step of its own, so that deleting a large index does not keep the tenant's notes locked."""
    if not options.dry_run:
        for repo_id in deleted:
            remove_mirror(caller.tenant_id, repo_id)
    return settle_notes(caller, deleted, options)


def _exclude_from_organisation(db: Connection, repo: Repo, organisation_id: int) -> None:
    """Excludes it from its organisation, whose next listing, or one that is under way, would add it again."""
    forge_id = select(repos.c.forge_id).where(repos.c.id == repo.id).scalar_subquery()
    dismissed = func.array_append(organisations.c.dismissed, forge_id)
    row = organisations.update().where(organisations.c.id == organisation_id)
    db.execute(row.values(dismissed=dismissed))
    interrupt_listing(db, organisation_id)
