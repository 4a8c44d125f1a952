"""The versions of files along history, from the stored changes."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from gyrus_retrieve.blame.texts import Text, Texts
from gyrus_retrieve.context import Context
from gyrus_shared.database import fetch_binary

READ_AHEAD = 24  # older versions that are read with one that is needed
MAX_SOURCE_BYTES = 16 * 2**20  # of one commit's other files

_OF_PATH = """
    SELECT commit, blob, old_path, old_blob FROM file_changes
    WHERE repo_id = %s AND path = %s COLLATE "C" AND change <> 'discarded'
"""
_OF_COMMIT = """
    SELECT coalesce(old_path, path), old_blob, found.size FROM file_changes change, LATERAL (
        SELECT size FROM blobs WHERE repo_id = change.repo_id AND key = old_blob AND layout IS NOT NULL LIMIT 1
    ) found
    WHERE repo_id = %s AND commit = %s COLLATE "C" AND change <> 'discarded'
"""

UNCOMMITTED = sys.maxsize  # in place of a commit's number: an overlay comes after them all


class FileAtCommit(NamedTuple):
    """A file, as a commit has it."""

    commit: int  # its number in the ancestry
    path: str
    blob: str


class _Change(NamedTuple):
    blob: str | None
    old_path: str | None
    old_blob: str | None


class Versions:
    def __init__(self, context: Context) -> None:
        self._context, self._ancestry = context, context.ancestry
        self._changes: dict[str, dict[int, _Change]] = {}
        self.texts = Texts(context.db, context.repo.id)

    def text(self, version: FileAtCommit) -> Text | None:
        if version.commit == UNCOMMITTED and (document := self._context.files.document(version.path)):
            self.texts.add(document)
        if version.blob not in self.texts:
            changes = self._changes_to(version.path)
            older = sorted((commit for commit in changes if commit <= version.commit), reverse=True)[:READ_AHEAD]
            self.texts.load([version.blob, *filter(None, (changes[commit].old_blob for commit in older))])
        return self.texts.get(version.blob)

    def as_written(self, version: FileAtCommit) -> FileAtCommit:
        """At the commit that gave it to its first-parent line, or else where the index ends on that line."""
        if version.commit == UNCOMMITTED:
            return version
        return version._replace(commit=self._last_change(version.path, version.commit))

    def parents(self, version: FileAtCommit) -> list[FileAtCommit]:
        """The file in each parent that has it, under whichever name. `version` is as written."""
        if version.commit == UNCOMMITTED:
            return [before for path, before in self._overlaid().items() if path == version.path]
        change = self._changes_to(version.path)[version.commit]
        parents = self._ancestry.parents[version.commit]
        found = []
        for place, parent in enumerate(parents):
            if place == 0 and change.old_blob:
                found.append(FileAtCommit(parent, change.old_path or version.path, change.old_blob))
            elif len(parents) > 1:
                # A merge's changes are stored against its first parent only, and without the renames that it brings.
                held = (self._held(path, parent) for path in self._names(version.path))
                found += filter(None, [next(filter(None, held), None)])
        return found

    def changed_with(self, version: FileAtCommit) -> list[FileAtCommit]:
        """The files that its commit changes or deletes, as they were before. Of very many, those of its own type."""
        if version.commit == UNCOMMITTED:
            return sorted(self._overlaid().values())
        repo_id, commit = self._context.repo.id, self._ancestry.hashes[version.commit]
        rows = fetch_binary(self._context.db, _OF_COMMIT, (repo_id, commit))
        extension, room, found = version.path.rpartition(".")[2], MAX_SOURCE_BYTES, []
        for path, blob, size in sorted(rows, key=lambda row: (not row[0].endswith(extension), row[0])):
            if (room := room - size) >= 0:
                found.append(FileAtCommit(self._ancestry.parents[version.commit][0], path, blob))
        return sorted(found)

    def _overlaid(self) -> dict[str, FileAtCommit]:
        """The files that the overlay changes or deletes, as its commit has them, by their paths in the overlay."""
        overlay, commit = self._context.overlay, self._ancestry.numbers[self._context.commit]
        files = overlay.files if overlay else []
        return {
            file.path: FileAtCommit(commit, file.old_path or file.path, file.old_blob)
            for file in files
            if file.old_blob
        }

    def _last_change(self, path: str, commit: int) -> int:
        changes, first_parents = self._changes_to(path), self._ancestry.first_parents
        while commit not in changes and (parent := first_parents[commit]) is not None:
            commit = parent
        return commit

    def _held(self, path: str, commit: int) -> FileAtCommit | None:
        change = self._changes_to(path).get(written := self._last_change(path, commit))
        return FileAtCommit(written, path, change.blob) if change and change.blob else None

    def _names(self, path: str) -> Iterator[str]:
        """Its own, and then those that it was renamed from."""
        names = [path]
        for name in names:
            yield name
            names += sorted({c.old_path for c in self._changes_to(name).values() if c.old_path} - set(names))

    def _changes_to(self, path: str) -> dict[int, _Change]:
        if path not in self._changes:
            rows, numbers = (
                fetch_binary(self._context.db, _OF_PATH, (self._context.repo.id, path)),
                self._ancestry.numbers,
            )
            self._changes[path] = {numbers[commit]: _Change(*change) for commit, *change in rows}
        return self._changes[path]
