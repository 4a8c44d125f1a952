"""What a repository takes over from earlier indexes of its history. It runs before its tip becomes searchable."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, exists, select

from gyrus_ingest.git.roots import LocalHistory
from gyrus_ingest.repos import local_only
from gyrus_ingest.repos.kept_notes import attach_notes
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.tables.index import removed_repos, repos

_removed = removed_repos.c


def recognise(job: Job, repo: Repo, history: LocalHistory) -> Repo:
    """Gives the repository as it now is."""
    if not (repo.root and repo.tip and (repo.tip == history.tip or history.includes(repo.tip))):
        repo = _record_root(job, repo, history)
    with job.transaction() as db:
        waiting = _waiting_for(db, repo)
    for removed in waiting:
        is_same = _is_same_repository(removed, repo)
        if removed.is_attached and not (is_same and removed.holder_id not in removed.shared_with):
            continue  # only the repository itself takes its notes back from a fork
        if history.continues(removed.root, removed.tip, same_source=is_same):
            with job.transaction() as db:
                attach_notes(db, removed.id, repo.id, shared=is_same)
    return repo


def _record_root(job: Job, repo: Repo, history: LocalHistory) -> Repo:
    root, scope = history.root, repo.scope
    with job.transaction() as db:
        db.execute(repos.update().where(repos.c.id == repo.id).values(root=root))
        may_inherit = root != repo.root and not (scope.local_only or scope.local_only_lifted)
        if may_inherit and (
            local_only.source_is_local_only(db, repo.source) or local_only.history_is_local_only(db, history)
        ):
            local_only.make_local_only(db, repos.c.id == repo.id)
            scope = scope.model_copy(update={"local_only": True})
    return replace(repo, root=root, scope=scope)


def _waiting_for(db: Connection, repo: Repo) -> list[Row[Any]]:
    """The repositories that were removed before this one was added.

    A fork that was indexed alongside one is not that repository added again.
    """
    added = select(*repos.c["created_at", "forge_id"]).where(repos.c.id == repo.id).subquery()
    is_attached = exists().where(repos.c.id == _removed.holder_id).label("is_attached")
    query = select(removed_repos, is_attached, added.c.forge_id.label("new_forge_id"))
    query = query.join(added, _removed.removed_at < added.c.created_at).where(_removed.holder_id != repo.id)
    return list(db.execute(query.order_by(_removed.removed_at)))


def _is_same_repository(removed: Row[Any], repo: Repo) -> bool:
    """Forks share a root commit, and a forge may give a URL to another repository."""
    forge_ids = {removed.forge_id, removed.new_forge_id} - {None}
    return local_only.same_source(removed.source, repo.source) and len(forge_ids) < 2
