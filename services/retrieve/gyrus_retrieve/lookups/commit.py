"""What one commit did to files and symbols."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, Table, func, select

from gyrus_retrieve.context import Context, looking_at
from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.lookups.describing import described
from gyrus_shared.errors import NotReady
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.changes import SymbolChangeKind as Kind
from gyrus_shared.index.commits import CommitState
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import ChangedFile, CommitFacts, CommitRequest
from gyrus_shared.tables.index import blobs, commits, file_changes, symbol_changes

_change = symbol_changes.c
_GROUPS = {
    "new": _change.change == Kind.ADDED,
    "updated": _change.edited & _change.change.not_in([Kind.ADDED, Kind.DELETED]),
    "obsoleted": _change.change == Kind.DELETED,
    "moved": _change.change.in_([Kind.RENAMED, Kind.MOVED]),
}


def commit(caller: Caller, request: CommitRequest) -> CommitFacts:
    with looking_at(caller, request.repo, request.revision) as context:
        query = select(commits.c.parents, commits.c.state).where(commits.c.hash == context.commit)
        parents, state = context.db.execute(query.where(commits.c.repo_id == context.repo.id)).one()
        if state == CommitState.PENDING:
            raise NotReady(f"The changes of {context.commit[:12]} are not known yet: history is still being indexed.")
        if state == CommitState.BASELINE:
            context.warnings.append("Its changes are unknown: the history is cut here, and git has no parent for it.")
        if context.overlay:
            context.warnings.append("An overlay is no commit: this is the one beneath it. `changes` shows its own.")
        totals = _totals(context)
        shown = {name: _changes(context, name, request) if totals[name] else [] for name in _GROUPS}
        listed = [change for changes in shown.values() for change in changes]
        replies = dict(zip(listed, described(context, listed, with_diffs=request.diffs), strict=True))
        authored = authorship(context.db, context.repo, [context.commit])[context.commit]
        return CommitFacts(
            **(vars(authored) | dict(context.reply())),
            **{name: [replies[change] for change in changes] for name, changes in shown.items()},
            parents=parents,
            files=[_file(row) for row in _files(context, request)],
            totals=totals,
        )


def _totals(context: Context) -> dict[str, int]:
    files = select(func.count()).where(_in_commit(context, file_changes)).scalar_subquery()
    counts = (func.count().filter(condition).label(name) for name, condition in _GROUPS.items())
    query = select(files.label("files"), *counts).where(_in_commit(context, symbol_changes))
    return context.db.execute(query).one()._asdict()


def _changes(context: Context, group: str, request: CommitRequest) -> list[SymbolChange]:
    """Paged by the database, since an import may add every symbol of a large tree."""
    query = select(*_change[SymbolChange._fields]).where(_in_commit(context, symbol_changes), _GROUPS[group])
    query = query.order_by(_change.path, _change.symbol, _change.def_key, _change.change)
    return [SymbolChange(*row) for row in context.db.execute(query.offset(request.offset).limit(request.limit))]


def _in_commit(context: Context, table: Table) -> ColumnElement[bool]:
    return (table.c.repo_id == context.repo.id) & (table.c.commit == context.commit)


def _files(context: Context, request: CommitRequest) -> Sequence[Row[Any]]:
    change = file_changes.c
    version = (blobs.c.repo_id == change.repo_id) & (blobs.c.key == func.coalesce(change.blob, change.old_blob))
    query = (
        select(file_changes, blobs.c.size, blobs.c.reason, blobs.c.layout.is_not(None).label("has_text"))
        .outerjoin(blobs, version)
        .where(_in_commit(context, file_changes))
        .order_by(change.own.desc(), change.path)
    )
    return context.db.execute(query.offset(request.offset).limit(request.limit)).all()


def _file(row: Row[Any]) -> ChangedFile:
    return ChangedFile(
        file=row.path,
        change=row.change,
        old_file=row.old_path,
        mode=row.mode and f"{row.mode:06o}",
        old_mode=row.old_mode and f"{row.old_mode:06o}",
        size=row.size if row.blob else None,
        stored="skipped" if not row.has_text else "whole" if row.reason else "symbols",
        reason=row.reason,
        own=row.own,
    )
