"""A blob's key: its git object, and how its path says to read it. Equal keys always give equal pieces."""

import functools
import json
from hashlib import blake2b

from pygit2.enums import FileMode

from gyrus_ingest.git.objects import Entry
from gyrus_shared.masking import TextKind, kind_of
from gyrus_shared.messages.repos import Scope
from gyrus_shared.source.globs import exclusion
from gyrus_shared.source.languages import language_of

# Raise it when decoding, masking or outlining gives other pieces for the same bytes. Each repository is then rebuilt
# in the background; otherwise the first change to every file would seem to touch all its symbols.
INDEX_FORMAT = 2
SETTINGS = "+settings"  # after a language: its values are masked as settings
MAX_PATH_CHARS = 600  # of up to four bytes each, in an index row of at most 2,700


class BlobKeys:
    def __init__(self, scope: Scope) -> None:
        is_excluded = exclusion(scope.include, scope.exclude)
        self.recipe = blake2b(
            json.dumps([INDEX_FORMAT, scope.include, scope.exclude]).encode(), digest_size=8
        ).hexdigest()

        @functools.cache
        def reading(path: str) -> str:
            if is_excluded(path):
                return "excluded"
            if (kind := kind_of(path)) is TextKind.ENV:
                return "env"
            name = language.name if (language := language_of(path)) else "text"
            return f"{name}{SETTINGS}" if kind is TextKind.SETTINGS else name

        self._reading = reading

    def key(self, path: str, entry: Entry) -> str:
        if entry.mode == FileMode.COMMIT:
            return f"{entry.oid}:submodule"
        if entry.mode == FileMode.LINK:
            return f"{entry.oid}:symlink"
        return f"{entry.oid}:{self._reading(path)}"

    def is_excluded(self, path: str) -> bool:
        return self._reading(path) == "excluded"

    def manifest(self, files: dict[str, Entry]) -> dict[str, str]:
        return {storable_path(path): self.key(path, entry) for path, entry in files.items()}


def storable_path(path: str) -> str:
    """A path too long for Postgres to index keeps its two ends, with a hash in place of its middle."""
    if len(path) <= MAX_PATH_CHARS:
        return path
    end = MAX_PATH_CHARS // 2 - 10
    return f"{path[:end]}…{blake2b(path.encode(), digest_size=8).hexdigest()}…{path[-end:]}"


def oid_of(key: str) -> str:
    return key.partition(":")[0]
