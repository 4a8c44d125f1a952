"""An object folder, read through libgit2."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pygit2
from pygit2.enums import FileMode, ObjectType

MAX_MERGED_BYTES = 2**21


class Unreadable(Exception):
    """An object is missing, as in a shallow or partial clone, or corrupt."""


class Store:
    """Opens no repository, only its objects, so no config, ref format or extension can make libgit2 refuse it."""

    def __init__(self, folder: Path) -> None:
        self._folders = [str(found) for found in _with_alternates(folder)]
        self._odb = pygit2.Odb(str(folder))
        self._repository = pygit2.Repository()
        self._repository.set_odb(self._odb)

    def read(self, oid: str, expected: ObjectType) -> bytes:
        with self._reading(oid):
            kind, data = self._odb.read(oid)
        if kind != expected:
            raise Unreadable(oid)
        return data

    def size(self, oid: str) -> int:
        with self._reading(oid):
            return self._odb.read_header(oid)[1]

    def parsed(self, oid: str) -> pygit2.Object:
        with self._reading(oid):
            return self._repository[oid]

    def merges_to(self, base: str, ours: str, theirs: str, result: str) -> bool:
        """Whether git's own merge of three blobs is clean and gives the fourth. False too where it cannot tell."""
        with suppress(Unreadable, RuntimeError):  # the latter is pygit2's word for a binary or empty result
            if any(self.size(oid) > MAX_MERGED_BYTES for oid in (base, ours, theirs, result)):
                return False
            with self._reading(result):
                merged = self._repository.merge_file_from_index(_entry(base), _entry(ours), _entry(theirs))
            return bool(merged.automergeable and merged.contents.encode() == self.read(result, ObjectType.BLOB))
        return False

    @contextmanager
    def _reading(self, oid: str) -> Iterator[None]:
        try:
            # libgit2 never returns from a loose object that is cut short, which is what a power cut leaves.
            for folder in self._folders:
                if os.path.exists(loose := f"{folder}/{oid[:2]}/{oid[2:]}") and not _inflates(loose):  # noqa: PTH110
                    raise Unreadable(oid)
            yield
        except (KeyError, ValueError, OSError, zlib.error, pygit2.GitError) as error:
            raise Unreadable(oid) from error


def _entry(oid: str) -> pygit2.IndexEntry:
    return pygit2.IndexEntry("file", pygit2.Oid(hex=oid), FileMode.BLOB)


def _inflates(path: str) -> bool:
    inflater = zlib.decompressobj()
    with Path(path).open("rb") as file:
        while chunk := file.read(16_384):
            inflater.decompress(chunk)
    return inflater.eof


def _with_alternates(folder: Path, depth: int = 5) -> Iterator[Path]:
    yield folder
    with suppress(OSError):
        for line in (folder / "info/alternates").read_bytes().splitlines() if depth else ():
            yield from _with_alternates(folder / os.fsdecode(line), depth - 1)
