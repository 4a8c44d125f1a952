"""Reads the files that may differ from a commit, and keeps those that do. No symbolic link is followed."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gyrus_cli.checkout import git
from gyrus_cli.working_tree.scanning import ABSENT, LINK, SUBMODULE, SuspectPath
from gyrus_shared.overlay_terms import MAX_BYTES, MAX_FILE_BYTES, MAX_FILES
from gyrus_shared.rest import Json
from gyrus_shared.source.decoding import decode, decode_name, is_lfs_pointer
from gyrus_shared.source.languages import language_of

FILES_NAMED, NAME_CHARS = 5, 150

TOO_LARGE = f"over {MAX_FILE_BYTES // 2**10} KB"
TOO_MANY = f"past the limit of {MAX_FILES:,} files and {MAX_BYTES // 2**20} MB"
FILTERED = "stored through a git filter, which may encrypt"
UNREADABLE = "not readable"


class EditedFile(NamedTuple):
    hash: str
    mode: str
    size: int = 0
    skipped: str | None = None
    text: str | None = None  # not masked yet


@dataclass
class Differences:
    """Paths are spelled as the server spells them."""

    files: dict[str, EditedFile] = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by the reason

    def __bool__(self) -> bool:
        return bool(self.files or self.deleted or self.left_out)

    def fields(self) -> Json:
        """The fields of a request, without any file's text."""
        files = [
            {"path": path, "hash": file.hash, "mode": file.mode, "size": file.size, "skipped": file.skipped}
            for path, file in self.files.items()
        ]
        warnings = [_left_out(reason, paths) for reason, paths in self.left_out.items()]
        return {"files": files, "deleted": self.deleted, "warnings": warnings}


class _TooLarge(Exception):
    pass


def read_differences(root: Path, candidates: Iterable[SuspectPath], is_excluded: Callable[[str], bool]) -> Differences:
    found, room = Differences(), MAX_BYTES
    for candidate in candidates:
        path = decode_name(os.fsencode(candidate.path))
        is_full = len(found.files) + len(found.deleted) >= MAX_FILES
        if is_excluded(path) or (candidate.filter == "lfs" and candidate.mode != ABSENT):  # no text of it is indexed
            continue
        if candidate.mode == ABSENT:
            (found.left_out[TOO_MANY] if is_full else found.deleted).append(path)
        elif candidate.filter:
            found.left_out[FILTERED].append(path)
        elif is_full and not candidate.old_hash:
            found.left_out[TOO_MANY].append(path)
        else:
            try:
                file = _read(root, candidate)
            except (_TooLarge, OSError) as error:
                found.left_out[TOO_LARGE if isinstance(error, _TooLarge) else UNREADABLE].append(path)
                continue
            size = file.size if file and file.text else 0
            if file and (is_full or size > room):
                found.left_out[TOO_MANY].append(path)
            elif file:
                found.files[path], room = file, room - size
    return found


def _read(root: Path, candidate: SuspectPath) -> EditedFile | None:
    """None if the commit has it as it is."""
    place = root / candidate.path
    if place.parent.resolve() != place.parent:
        raise OSError("A folder on its path is a symbolic link.")
    if candidate.mode == SUBMODULE:
        pin = candidate.staged_hash or git("rev-parse", "--verify", "HEAD", folder=place)
        return EditedFile(pin, SUBMODULE) if pin and pin != candidate.old_hash else None
    if place.is_symlink():
        target = os.fsencode(place.readlink())
        return None if _hash(target) == candidate.old_hash else EditedFile(_hash(target), LINK, len(target))

    with os.fdopen(os.open(place, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError("It is no regular file.")
        data = file.read(MAX_FILE_BYTES + 1)
        is_whole = len(data) <= MAX_FILE_BYTES
        if not is_whole and candidate.old_hash and not candidate.staged_hash:
            file.seek(0)
            if hashlib.file_digest(file, lambda: _hasher(status.st_size)).hexdigest() == candidate.old_hash:
                return None
    # A checkout may have changed the line endings.
    if is_whole and candidate.old_hash in (_hash(data), _hash(data.replace(b"\r\n", b"\n"))):
        return None
    mode = candidate.mode or ("100755" if status.st_mode & stat.S_IXUSR else "100644")
    if is_lfs_pointer(data):
        return EditedFile(_hash(data), mode, len(data), "lfs-pointer")
    if (text := decode(data, source=language_of(candidate.path) is not None)) is None:
        return EditedFile(_hash(data, status.st_size), mode, status.st_size, "binary")  # a long one, by its start
    if not is_whole:
        raise _TooLarge
    return EditedFile(_hash(data), mode, len(data), text=text)


def _hasher(size: int) -> "hashlib._Hash":
    return hashlib.sha1(b"blob %d\0" % size)


def _hash(data: bytes, size: int | None = None) -> str:
    hasher = _hasher(size or len(data))
    hasher.update(data)
    return hasher.hexdigest()


def _left_out(reason: str, paths: list[str]) -> str:
    names = ", ".join(path[-NAME_CHARS:] for path in paths[:FILES_NAMED])
    others = f" and {len(paths) - FILES_NAMED:,} more" if len(paths) > FILES_NAMED else ""
    return f"Any uncommitted changes to these files are left out, as {reason}: {names}{others}."
