"""Commits, trees and blobs, and the differences between trees."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode, ObjectType

from gyrus_ingest.git.command import git_or_nothing
from gyrus_ingest.git.store import Store, Unreadable
from gyrus_shared.source.decoding import decode_name

# Git's own limit. No file system could check out a deeper tree.
MAX_TREE_DEPTH = 2048
# A few trees that name each other many times over can spell billions of paths.
MAX_FILES = 2_000_000

_TREE_ENTRY = re.compile(rb"[0-7]+ [^\0]+\0.{20}", re.DOTALL)


class Entry(NamedTuple):
    mode: int
    oid: str


class TreeDifference(NamedTuple):
    old: Entry | None
    new: Entry | None


class Objects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        store = self.store = Store(folder)
        entries = self._entries = functools.lru_cache(maxsize=512)(functools.partial(_tree_entries, store))
        self._names = functools.lru_cache(maxsize=64)(lambda tree: dict(_parsed(entries(tree))))

    def read(self, oid: str) -> bytes:
        return self.store.read(oid, ObjectType.BLOB)

    def size(self, oid: str) -> int:
        return self.store.size(oid)

    def commit(self, oid: str) -> pygit2.Commit | None:
        """The commit that `oid` is or, through tags, names."""
        try:
            while isinstance(found := self.store.parsed(oid), pygit2.Tag):
                oid = str(found.target)
        except Unreadable:
            return None
        return found if isinstance(found, pygit2.Commit) else None

    def tree_of(self, commit: str) -> str:
        if found := self.commit(commit):
            return str(found.tree_id)
        raise Unreadable(commit)

    def merge_base(self, ours: str, theirs: str) -> str | None:
        return git_or_nothing(self.folder.parent, "merge-base", ours, theirs).decode() or None

    def entry(self, tree: str, path: str) -> Entry | None:
        found: Entry | None = Entry(FileMode.TREE, tree)
        for name in re.findall(r"[^/]+/?", path):
            found = found and self._names(found.oid).get(name)
        return found

    def files(self, tree: str) -> dict[str, Entry]:
        return {path: new for path, (_, new) in self.diff(None, tree).items() if new}

    def diff(self, old_tree: str | None, new_tree: str | None) -> dict[str, TreeDifference]:
        """The files that differ. Unlike libgit2's diff it enters only the folders that do, so cost follows change."""
        found: dict[str, TreeDifference] = {}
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
                    found[prefix + name] = TreeDifference(old, new)
        return dict(sorted(found.items()))


def _tree_entries(store: Store, tree: str | None) -> frozenset[bytes]:
    return frozenset(_TREE_ENTRY.findall(store.read(tree, ObjectType.TREE)) if tree else ())


def _parsed(entries: frozenset[bytes]) -> Iterator[tuple[str, Entry]]:
    """A folder's name ends in a slash, so that a file replaced by a folder is two entries."""
    for entry in entries:
        digits, _, name = entry[:-21].partition(b" ")
        mode = int(digits, 8) & 0o177777
        yield decode_name(name) + ("/" if mode == FileMode.TREE else ""), Entry(mode, entry[-20:].hex())
