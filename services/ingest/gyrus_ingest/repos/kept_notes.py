"""The notes of removed repositories: counting them, attaching them to a repository, and destroying them."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, exists, func, select, text
from sqlalchemy.dialects.postgresql import insert

from gyrus_shared.database import among, transaction
from gyrus_shared.errors import NotFound
from gyrus_shared.index.removed import held_by, holders_of
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages import removal
from gyrus_shared.messages.access import Paging
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.notes import new_id
from gyrus_shared.messages.removal import NoteCounts, RemovalOptions, RemovedRepo
from gyrus_shared.tables.index import removed_repos
from gyrus_shared.tables.notes import anchor_checks, anchors, notes

_removed = removed_repos.c
_HAS_NOTES = exists().where(notes.c.repo_id == _removed.id)
# Every editor of a tenant's notes takes this row's lock first.
_LOCK_NOTES = """
    INSERT INTO memory_states (version) VALUES (1) ON CONFLICT (tenant_id) DO UPDATE SET version = memory_states.version
"""
# Those who derive rows from a scope's notes hold this lock, and would deadlock with a deletion.
_LOCK_SCOPES = """
    SELECT pg_advisory_xact_lock(current_tenant(), hashtext('memory ' || scope))
    FROM (SELECT DISTINCT scope FROM notes WHERE repo_id = ANY (:ids) ORDER BY scope) scopes
"""


def settle_notes(caller: Caller, repo_ids: Collection[int], options: RemovalOptions) -> NoteCounts:
    """Keeps or destroys the notes of repositories that have been removed, or in a dry run would be."""
    with transaction(caller.tenant_id) as db:  # which sees other members' private notes
        db.execute(text(_LOCK_NOTES))
        ids = [each for each in held_by(db, repo_ids) if caller.repo_ids is None or each in caller.repo_ids]
        counts = _count(db, caller, ids, options)
        if not options.dry_run:
            if options.delete_notes:
                _destroy(db, ids)
            _drop_needless_rows(db)
        return counts


def attach_notes(db: Connection, removed_id: int, repo_id: int, *, shared: bool) -> None:
    """With `shared`, keys that are granted the repository read the notes too. Otherwise their readers stay the same."""
    db.execute(text(_LOCK_NOTES))
    ids = held_by(db, [removed_id])
    db.execute(removed_repos.update().where(among(_removed.id, ids)).values(holder_id=repo_id))
    if shared:
        opened = (_removed.id == removed_id) | _removed.shared_with.contains([removed_id])
        wider = func.array_append(_removed.shared_with, repo_id)
        db.execute(removed_repos.update().where(among(_removed.id, ids), opened).values(shared_with=wider))
    moved = anchors.c.note_id.in_(select(notes.c.id).where(among(notes.c.repo_id, ids)))
    db.execute(anchors.update().where(moved).values(repo_id=repo_id))
    # A state that no index has, so the memory service checks every anchor before the next read.
    unchecked = insert(anchor_checks).values(repo_id=repo_id, state=new_id())
    db.execute(unchecked.on_conflict_do_update(anchor_checks.primary_key, set_={"state": new_id()}))


def list_removed(caller: Caller, page: Paging) -> removal.RemovedRepoPage:
    with transaction(caller.tenant_id, read_only=True) as db:
        total = db.execute(select(func.count()).select_from(removed_repos).where(_HAS_NOTES)).scalar_one()
        return removal.RemovedRepoPage(removed_repos=_described(db, _HAS_NOTES, page), total=total)


def attach_by_hand(caller: Caller, request: removal.AttachNotes) -> RemovedRepo:
    """Attaches kept notes to a repository that has moved to another address, or whose history was rewritten."""
    with transaction(caller.tenant_id) as db:
        _find(db, request.id)
        attach_notes(db, request.id, find_repo(db, request.repo).id, shared=True)
        return _find(db, request.id)


def delete_kept_notes(caller: Caller, request: removal.DeleteKeptNotes) -> removal.RepoRemoved:
    with transaction(caller.tenant_id) as db:
        removed = _find(db, request.id)
    counts = settle_notes(caller, [removed.id], RemovalOptions(delete_notes=True, dry_run=request.dry_run))
    return removal.RepoRemoved(removed=removed.name, **dict(counts))


def _count(db: Connection, caller: Caller, ids: list[int], options: RemovalOptions) -> NoteCounts:
    is_anothers = (notes.c.visibility == "private") & notes.c.member_id.is_distinct_from(caller.member_id)
    counts = select(func.count(), func.count().filter(is_anothers)).where(among(notes.c.repo_id, ids))
    total, private = db.execute(counts).one()
    return NoteCounts(notes=total, private_notes=private) if options.delete_notes else NoteCounts(kept_notes=total)


def _destroy(db: Connection, ids: list[int]) -> None:
    """Anchors and the graph's rows go with their notes."""
    db.execute(text(_LOCK_SCOPES), {"ids": ids})
    for table in ("notes", "summaries", "specialists"):
        db.execute(text(f"DELETE FROM {table} WHERE repo_id = ANY (:ids)"), {"ids": ids})


def _drop_needless_rows(db: Connection) -> None:
    """A row is needed while it has notes, holds another's, or must pass local-only on."""
    with_notes = db.execute(select(_removed.id, _removed.holder_id).where(_HAS_NOTES))
    needed = {repo_id for row in with_notes for repo_id in row}
    passes_on = _removed.local_only & (_removed.holder_id == _removed.id)
    db.execute(removed_repos.delete().where(~among(_removed.id, needed), ~passes_on))


def _find(db: Connection, removed_id: int) -> RemovedRepo:
    if found := _described(db, _removed.id == removed_id, Paging()):
        return found[0]
    raise NotFound(f"No removed repository has the id {removed_id}. `gyrus removed list` shows them.")


def _described(db: Connection, which: ColumnElement[bool], page: Paging) -> list[RemovedRepo]:
    count = select(func.count()).where(notes.c.repo_id == _removed.id).scalar_subquery()
    query = select(removed_repos, count.label("notes")).where(which).order_by(_removed.removed_at.desc(), _removed.id)
    rows = db.execute(query.limit(page.limit).offset(page.offset)).all()
    holders = holders_of(db, [row.id for row in rows])
    return [
        RemovedRepo(
            **row._asdict(),
            attached_to=None if row.holder_id == row.id else holders[row.id].name,
            shared=row.holder_id in row.shared_with,
        )
        for row in rows
    ]
