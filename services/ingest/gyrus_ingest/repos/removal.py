"""Deletes repositories' rows, and with them all that hangs from them."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, text

from gyrus_shared.tables.index import repos
from gyrus_shared.tables.notes import notes


class Deleted(NamedTuple):
    names: dict[int, str]  # by id
    notes: int


def delete_repos(db: Connection, which: ColumnElement[bool]) -> Deleted:
    count = select(func.count()).where(notes.c.repo_id.in_(select(repos.c.id).where(which)))
    if db.scalar(count):  # deleting notes takes the lock that their editors hold first, so we take it first too
        db.execute(text("SELECT FROM memory_states FOR NO KEY UPDATE"))
    doomed = db.execute(count).scalar_one()
    return Deleted(dict(db.execute(repos.delete().where(which).returning(repos.c.id, repos.c.name)).all()), doomed)
