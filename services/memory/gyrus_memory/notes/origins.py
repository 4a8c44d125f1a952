"""Exported notes of a removed repository say how to recognise it, since its name may be another's by now."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import Editor
from gyrus_shared.database import among
from gyrus_shared.errors import Forbidden
from gyrus_shared.index.removed import holders_of
from gyrus_shared.index.repos import find_repo, list_repos
from gyrus_shared.messages.note_transfer import RemovedOrigin
from gyrus_shared.tables.index import removed_repos, repos

_removed = removed_repos.c


def origins_of(db: Connection, exported: Sequence[Note]) -> dict[int | None, RemovedOrigin]:
    """By `repo_id`, for the notes that belong to no indexed repository."""
    holders = holders_of(db, (note.repo_id for note in exported))
    ids = [repo_id for repo_id, holder in holders.items() if holder.is_removed]
    rows = db.execute(removed_repos.select().where(among(_removed.id, ids))).all() if ids else []
    return {row.id: RemovedOrigin.model_validate(row, from_attributes=True) for row in rows}


def repo_for_import(editor: Editor, name: str, origin: RemovedOrigin | None) -> int:
    """The id that imported notes get. Those of a removed repository that is unknown here wait for its history."""
    db = editor.db
    if not origin:
        return find_repo(db, name).id
    known = select(_removed.id).filter_by(**origin.model_dump()).order_by(_removed.id.desc())
    if removed_id := db.scalar(known):
        return int(removed_id)
    for repo in list_repos(db, repos.c.source == origin.source, repos.c.root == origin.root):
        if repo.scope.local_only or not origin.local_only:
            return repo.id
    if editor.caller.repo_ids is not None:
        raise Forbidden(f"{name} is not indexed, and a key that is limited to some repositories cannot import for it.")
    new_id = db.execute(select(func.nextval("repos_id_seq"))).scalar_one()
    # Dated before any repository here, so that one which is already indexed takes the notes at its next update.
    row = {"id": new_id, "holder_id": new_id, "name": name, "removed_at": func.to_timestamp(0)}
    db.execute(removed_repos.insert().values(**row, **origin.model_dump()))
    return int(new_id)
