"""What one commit did to files and symbols."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, func, select

from gyrus_retrieve.context import Context, looking_at, page
from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.lookups.describing import described
from gyrus_shared.errors import NotReady
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.changes import SymbolChangeKind as Kind
from gyrus_shared.index.commits import CommitState
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import ChangedFile, CommitFacts, CommitRequest
from gyrus_shared.tables.index import blobs, commits, file_changes, symbol_changes


def commit(caller: Caller, request: CommitRequest) -> CommitFacts:
    window = request.offset, request.limit
    with looking_at(caller, request.repo, request.revision) as context:
        query = select(commits.c.parents, commits.c.state).where(commits.c.hash == context.commit)
        parents, state = context.db.execute(query.where(commits.c.repo_id == context.repo.id)).one()
        if state == CommitState.PENDING:
            raise NotReady(f"The changes of {context.commit[:12]} are not known yet: history is still being indexed.")
        if state == CommitState.BASELINE:
            context.warnings.append("Its changes are unknown: the history is cut here, and git has no parent for it.")
        if context.overlay:
            context.warnings.append("An overlay is no commit: this is the one beneath it. `changes` shows its own.")
        files, groups = _files(context), _grouped(_changes(context))
        shown = {name: page(changes, *window) for name, changes in groups.items()}
        listed = [change for changes in shown.values() for change in changes]
        replies = dict(zip(listed, described(context, listed, with_diffs=request.diffs), strict=True))
        authored = authorship(context.db, context.repo, [context.commit])[context.commit]
        return CommitFacts(
            **(vars(authored) | dict(context.reply())),
            **{name: [replies[change] for change in changes] for name, changes in shown.items()},
            parents=parents,
            files=[_file(row) for row in page(files, *window)],
            totals={"files": len(files)} | {name: len(changes) for name, changes in groups.items()},
        )


def _changes(context: Context) -> list[SymbolChange]:
    change = symbol_changes.c
    query = select(*change[SymbolChange._fields]).order_by(change.path, change.symbol, change.def_key)
    rows = context.db.execute(query.where(change.repo_id == context.repo.id, change.commit == context.commit))
    return [SymbolChange(*row) for row in rows]


def _grouped(changes: Sequence[SymbolChange]) -> dict[str, list[SymbolChange]]:
    return {
        "new": [c for c in changes if c.change == Kind.ADDED],
        "updated": [c for c in changes if c.edited and c.change not in (Kind.ADDED, Kind.DELETED)],
        "obsoleted": [c for c in changes if c.change == Kind.DELETED],
        "moved": [c for c in changes if c.change in (Kind.RENAMED, Kind.MOVED)],
    }


def _files(context: Context) -> Sequence[Row[Any]]:
    change = file_changes.c
    version = (blobs.c.repo_id == change.repo_id) & (blobs.c.key == func.coalesce(change.blob, change.old_blob))
    query = (
        select(file_changes, blobs.c.size, blobs.c.reason, blobs.c.layout.is_not(None).label("has_text"))
        .outerjoin(blobs, version)
        .where(change.repo_id == context.repo.id, change.commit == context.commit)
        .order_by(change.own.desc(), change.path)
    )
    return context.db.execute(query).all()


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
