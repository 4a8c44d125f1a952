"""What a commit does to files and to symbols. The rows are described in `tables.index`."""

from enum import StrEnum
from typing import NamedTuple


class FileChangeKind(StrEnum):
    ADDED = "added"
    UPDATED = "updated"  # its content, its mode or both
    RENAMED = "renamed"
    DELETED = "deleted"
    DISCARDED = "discarded"  # a merge kept its first parent's version over a change from another parent


class SymbolChangeKind(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    RENAMED = "renamed"  # and perhaps moved and edited
    MOVED = "moved"  # to another file, and perhaps edited
    DELETED = "deleted"
    RENUMBERED = "renumbered"  # no change, only a new key: a namesake came or went, or a merge followed a rename


class FileChange(NamedTuple):
    path: str
    change: FileChangeKind
    blob: str | None
    mode: int | None
    old_path: str | None
    old_blob: str | None
    old_mode: int | None
    own: bool = True


class SymbolChange(NamedTuple):
    def_key: str
    change: SymbolChangeKind
    edited: bool
    path: str
    symbol: str
    kind: str
    blob: str | None
    old_blob: str | None
    old_key: str | None = None
    old_path: str | None = None
    old_symbol: str | None = None
