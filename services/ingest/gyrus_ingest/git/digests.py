"""A digest of a repository's refs. While it stays the same there is nothing new to index."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gyrus_ingest.git.command import git, git_or_nothing


def digest_of_listing(listing: bytes) -> str:
    return hashlib.sha256(b"\n".join(sorted(listing.splitlines()))).hexdigest()


def digest_of_mirror(folder: Path) -> str:
    """The same as that of the remote's own listing."""
    return digest_of_listing(_list(folder, "refs/heads", "refs/tags"))


def digest_of_local(folder: Path) -> str:
    heads = re.findall(rb"^HEAD \w+$", git_or_nothing(folder, "worktree", "list", "--porcelain"), re.MULTILINE)
    return digest_of_listing(b"\n".join([_list(folder, "refs/heads", "refs/tags", "refs/remotes"), *heads]))


def stamp_of_local(source: Path) -> int | None:
    """Changes whenever the digest may have, and takes no process to read. None if the git folder is not there.

    Git replaces a ref by renaming a new file over it, which gives it another inode and its folder another time.
    """
    folder = source / ".git" if os.path.lexists(source / ".git") else source
    if not (head := _identity(folder / "HEAD")):
        return None
    worktrees = [_identity(path) for name in ("HEAD", "reftable") for path in folder.glob(f"worktrees/*/{name}")]
    refs = [mark for name in ("refs", "reftable") for mark in _marks(folder / name)]
    return hash((head, _identity(folder / "packed-refs"), *worktrees, *refs))


def _list(folder: Path, *prefixes: str) -> bytes:
    return git(folder, "for-each-ref", "--format=%(objectname)%09%(refname)", *prefixes)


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
