"""Commits, trees and blobs, read straight from an object folder."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode, ObjectType

from gyrus_ingest.decoding import decode_name

# Git's own limit. No file system could check out a deeper tree.
MAX_TREE_DEPTH = 2048
# A few trees that name each other many times over can spell billions of paths.
MAX_FILES = 2_000_000

_TREE_ENTRY = re.compile(rb"[0-7]+ [^\0]+\0.{20}", re.DOTALL)
_READ_ERRORS = (KeyError, ValueError, OSError, pygit2.GitError)


class Unreadable(Exception):
    """An object is missing, as in a shallow or partial clone, or corrupt."""


class Entry(NamedTuple):
    mode: int
    oid: str


class Difference(NamedTuple):
    old: Entry | None
    new: Entry | None


class Objects:
    """Opens no repository, only its objects, so no config, ref format or extension can make libgit2 refuse it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._odb = pygit2.Odb(str(folder))
        self._repository = pygit2.Repository()
        self._repository.set_odb(self._odb)
        entries = self._entries = functools.lru_cache(maxsize=512)(functools.partial(_tree_entries, self._odb))
        self._names = functools.lru_cache(maxsize=64)(lambda tree: dict(_parsed(entries(tree))))

    def read(self, oid: str) -> bytes:
        return _read(self._odb, oid, ObjectType.BLOB)

    def size(self, oid: str) -> int:
        try:
            return self._odb.read_header(oid)[1]
        except _READ_ERRORS as error:
            raise Unreadable(oid) from error

    def commit(self, oid: str) -> pygit2.Commit | None:
        """The commit that `oid` is or, through tags, names."""
        try:
            return self._repository[oid].peel(pygit2.Commit)
        except _READ_ERRORS:
            return None

    def tree_of(self, commit: str) -> str:
        if found := self.commit(commit):
            return str(found.tree_id)
        raise Unreadable(commit)

    def merge_base(self, ours: str, theirs: str) -> str | None:
        try:
            base = self._repository.merge_base(ours, theirs)
        except _READ_ERRORS as error:
            raise Unreadable(theirs) from error
        return str(base) if base else None

    def entry(self, tree: str, path: str) -> Entry | None:
        found: Entry | None = Entry(FileMode.TREE, tree)
        for name in re.findall(r"[^/]+/?", path):
            found = found and self._names(found.oid).get(name)
        return found

    def files(self, tree: str) -> dict[str, Entry]:
        return {path: new for path, (_, new) in self.diff(None, tree).items() if new}

    def diff(self, old_tree: str | None, new_tree: str | None) -> dict[str, Difference]:
        """The files that differ. Unlike libgit2's diff it enters only the folders that do, so cost follows change."""
        found: dict[str, Difference] = {}
        folders, visited = [("", old_tree, new_tree)], 0
        while folders:
            prefix, old_tree, new_tree = folders.pop()
            visited += 1
            if max(len(found), visited) > MAX_FILES or prefix.count("/") > MAX_TREE_DEPTH:
                raise Unreadable(f"a tree of over {MAX_FILES:,} files or {MAX_TREE_DEPTH} levels")
            before, after = self._entries(old_tree), self._entries(new_tree)
            removed, added = dict(_parsed(before - after)), dict(_parsed(after - before))
            for name in removed.keys() | added.keys():
                old, new = removed.get(name), added.get(name)
                if name.endswith("/"):
                    folders.append((prefix + name, old.oid if old else None, new.oid if new else None))
                elif old != new:
                    found[prefix + name] = Difference(old, new)
        return dict(sorted(found.items()))


def _read(odb: pygit2.Odb, oid: str, expected: ObjectType) -> bytes:
    try:
        kind, data = odb.read(oid)
    except _READ_ERRORS as error:
        raise Unreadable(oid) from error
    if kind != expected:
        raise Unreadable(oid)
    return data


def _tree_entries(odb: pygit2.Odb, tree: str | None) -> frozenset[bytes]:
    return frozenset(_TREE_ENTRY.findall(_read(odb, tree, ObjectType.TREE)) if tree else ())


def _parsed(entries: frozenset[bytes]) -> Iterator[tuple[str, Entry]]:
    """A folder's name ends in a slash, so that a file replaced by a folder is two entries."""
    for entry in entries:
        digits, _, name = entry[:-21].partition(b" ")
        mode = int(digits, 8) & 0o177777
        yield decode_name(name) + ("/" if mode == FileMode.TREE else ""), Entry(mode, entry[-20:].hex())
