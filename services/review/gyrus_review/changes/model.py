"""A commit as a reviewer sees it: its files, and the changes into which they are cut."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from gyrus_shared.index.changes import FileChangeKind
from gyrus_shared.source.diffs import Hunk, Line, unified
from gyrus_shared.source.documents import Document

EXECUTABLE_MODE = 0o100755
SECRET_CHANGED = "A masked secret changed."


class ChangeKind(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    RENAMED = "renamed"  # a symbol or a file, perhaps edited too
    MOVED = "moved"  # a symbol went to another file, perhaps edited too
    DELETED = "deleted"
    DISCARDED = "discarded"  # a merge dropped what a branch did; the old side is the branch's
    MODE = "mode"
    REORDERED = "reordered"  # parts of a file changed places


@dataclass(frozen=True, slots=True)
class FileState:
    """A file before or after a commit."""

    path: str
    blob: str
    mode: int | None
    size: int
    language: str | None
    reason: str | None  # why it is not split by symbol: binary, symlink, submodule, too-large, excluded, minified, ...
    entropy: float | None  # of a binary, in bits per byte
    document: Document | None  # None where the index holds no text

    @property
    def oid(self) -> str:
        return self.blob.partition(":")[0]

    @property
    def text(self) -> str:
        return self.document.text if self.document else ""


@dataclass(frozen=True, slots=True)
class ChangedFile:
    path: str
    kind: FileChangeKind
    old: FileState | None
    new: FileState | None
    merged: tuple[FileState, ...] = ()  # in a merge, the file as the other parents have it


@dataclass(frozen=True, slots=True)
class Change:
    """What a commit does to one symbol, to a file's text outside its symbols, or to a file as a whole."""

    key: str  # 16 hex digits: unique within the commit, and the same on every load
    kind: ChangeKind
    path: str
    old: FileState | None  # the files that hold it, with their modes and, for a binary, size and entropy
    new: FileState | None
    old_path: str | None = None  # set only where it differs
    symbol: str = ""  # empty for the file itself
    symbol_kind: str = "file"
    old_symbol: str | None = None
    def_key: str | None = None  # None for a change that is not one of text
    start_line: int | None = None  # in the new file or, once deleted, in the old one
    end_line: int | None = None
    old_text: str = ""  # the symbol's own lines, without its members
    new_text: str = ""
    hunks: tuple[Hunk, ...] = ()
    note: str = ""  # what changed that no line shows, as a sentence: a mode, a binary, a masked secret, an `#if`

    @property
    def diff(self) -> str:
        """Unified, with the file's line numbers, and never cut short."""
        return (f"@@ {self.note} @@\n" if self.note else "") + unified(self.hunks)

    @property
    def added(self) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk if line.sign == "+"]

    @property
    def removed(self) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk if line.sign == "-"]


@dataclass(frozen=True, slots=True)
class CommitChanges:
    """A merge holds only what it does itself: what it brings in belongs to the branch's commits."""

    hash: str
    parents: tuple[str, ...]
    message: str
    date: datetime  # when it was committed
    changes: tuple[Change, ...]  # by path, then by line
    files: tuple[ChangedFile, ...]
    is_known: bool = True  # false where git could not compare it with its parent, as at the edge of a shallow clone
