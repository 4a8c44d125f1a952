"""Where a symbol or a file has been, through renames and moves, and the commits that touched it."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from gyrus_retrieve.caches import WorkerCache
from gyrus_retrieve.context import Context
from gyrus_retrieve.history.lineage import Lineages, lineages_of
from gyrus_retrieve.notes.versions import Address
from gyrus_shared.database import among
from gyrus_shared.index.changes import FileChangeKind
from gyrus_shared.messages.anchors import Version
from gyrus_shared.tables.index import file_changes

MAX_FILE_RENAMES = 20


class Step(NamedTuple):
    commit: int  # its number in the ancestry
    address: Address
    blob: str | None  # None where it was deleted
    edited: bool  # false where only its place changed


class CodeHistory(NamedTuple):
    addresses: list[Address]  # where it can be at the context's commit
    steps: list[Step]  # on every branch, oldest first


def histories_of(context: Context, versions: Sequence[Version]) -> list[CodeHistory]:
    lineages = lineages_of(context.db, context.ancestry, {version.def_key for version in versions})
    return [
        _file_history(context, version.file)
        if Address(version.file, version.def_key).is_file
        else _symbol_history(context, lineages, version)
        for version in versions
    ]


def _symbol_history(context: Context, lineages: Lineages, version: Version) -> CodeHistory:
    numbers, key = context.ancestry.numbers, version.def_key
    # A force push can take that commit away, and it never held an uncommitted version.
    written = None if version.uncommitted else numbers.get(version.commit)
    tenures, events = lineages.lineage(
        lineages.holder(key, context.past()) if written is None else lineages.tenure_at(key, written)
    )
    held = lineages.held_at(tenures, numbers[context.commit])
    changes = (event for event in reversed(events) if event.is_version)
    return CodeHistory(
        [Address(lineages.path_of(other) or version.file, other) for other in held],
        [Step(commit, Address(change.path, change.def_key), change.blob, change.edited) for commit, change in changes],
    )


_file_histories = WorkerCache[CodeHistory]("file history", 30_000, lambda history: len(history.steps) + 1)


def _file_history(context: Context, path: str) -> CodeHistory:
    return _file_histories.get_or_make(context.ancestry.key_for(path), lambda: _follow_file(context, path))


def _follow_file(context: Context, path: str) -> CodeHistory:
    change, paths = file_changes.c, [path]
    query = select(change.commit, change.path, change.old_path, change.blob, change.old_blob).where(
        change.repo_id == context.repo.id, change.own, change.change != FileChangeKind.DISCARDED
    )
    for _ in range(MAX_FILE_RENAMES):
        rows = context.db.execute(query.where(among(change.path, paths) | among(change.old_path, paths))).all()
        if not (others := {name for row in rows for name in (row.path, row.old_path) if name} - set(paths)):
            break
        paths += sorted(others)
    steps = [
        Step(context.ancestry.numbers[row.commit], Address.of_file(row.path), row.blob, row.blob != row.old_blob)
        for row in rows
    ]
    return CodeHistory([Address.of_file(name) for name in paths], sorted(steps, key=lambda step: step.commit))
