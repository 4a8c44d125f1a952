"""Tells that a local repository's refs have not moved, from the status of their files alone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path


def stamp_of_local(source: Path) -> str | None:
    """Changes whenever a ref may have, and takes no process to read. None if the git folder is not there.

    Git replaces a ref by renaming a new file over it, which gives it another inode and its folder another time.
    """
    folder = source / ".git" if os.path.lexists(source / ".git") else source
    if not (head := _identity(folder / "HEAD")):
        return None
    worktrees = [_identity(path) for name in ("HEAD", "reftable") for path in folder.glob(f"worktrees/*/{name}")]
    refs = [mark for name in ("refs", "reftable") for mark in _marks(folder / name)]
    marks = head, _identity(folder / "packed-refs"), worktrees, refs
    return blake2b(repr(marks).encode(), digest_size=16).hexdigest()


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_ctime_ns
    return None


def _marks(folder: Path) -> Iterator[object]:
    yield _identity(folder)
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _marks(Path(entry))
            else:
                yield entry.name, entry.inode()
