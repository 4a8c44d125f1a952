"""What an overlay does to the commit beneath it: to its files, their symbols and their roles."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pygit2.enums import FileMode
from sqlalchemy import Connection

from gyrus_ingest.changes.deltas import Delta, TreeFile
from gyrus_ingest.changes.describing import describe
from gyrus_ingest.changes.rewrites import rewrites_of
from gyrus_ingest.search.snapshots import folders_above, roles_of
from gyrus_shared.cache import Cache
from gyrus_shared.index.changes import FileChange, SymbolChange
from gyrus_shared.index.commits import Manifest, manifest_at
from gyrus_shared.index.repos import Repo
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece
from gyrus_shared.source.roles import Surroundings, is_context

_SPECIAL_MODES = {"symlink": FileMode.LINK, "submodule": FileMode.COMMIT}


class Base(NamedTuple):
    files: Manifest
    context: Manifest  # those that bear on the others' roles


_bases = Cache[tuple[int, int, int, str], Base](200_000, lambda base: len(base.files) + 1)


def base_of(db: Connection, repo: Repo, commit: str) -> Base:
    def load() -> Base:
        files = manifest_at(db, repo.id, commit)
        return Base(files, {path: blob for path, blob in files.items() if is_context(path)})

    return _bases.get_or_make((repo.tenant_id, repo.id, repo.generation, commit), load)


def deltas_from(base: Base, files: Mapping[str, TreeFile], deleted: Collection[str]) -> list[Delta]:
    """A manifest does not say which files are executable, so a change of that alone is not seen."""
    deltas = []
    for path in sorted({*files, *deleted}):
        new, old_blob = files.get(path), base.files.get(path)
        if old_blob != (new and new.blob):
            deltas.append(Delta(path, TreeFile(_mode_of(old_blob, new), old_blob) if old_blob else None, new))
    return deltas


def _mode_of(blob: str, successor: TreeFile | None) -> int:
    is_executable = successor is not None and successor.mode == FileMode.BLOB_EXECUTABLE
    usual = FileMode.BLOB_EXECUTABLE if is_executable else FileMode.BLOB
    return int(_SPECIAL_MODES.get(blob.partition(":")[2], usual))


def described(deltas: Sequence[Delta], documents: Collection[Document]) -> tuple[list[FileChange], list[SymbolChange]]:
    """Both sides are compared as masked. A stored digest also covers secrets, which an overlay never has."""
    layouts: dict[str, bytes | None] = {blob: None for delta in deltas for blob in delta.blobs()}
    pieces: dict[bytes, Piece] = {}
    for document in documents:
        digests = [piece.digest() for piece in document.pieces]
        layouts[document.blob] = b"".join(digests)
        pieces.update(zip(digests, document.pieces, strict=True))
    return describe(deltas, rewrites_of(deltas, layouts), pieces)


def surroundings_after(db: Connection, repo: Repo, base: Base, deltas: Sequence[Delta]) -> dict[str, Surroundings]:
    """Covers the files that the overlay writes, and those whose roles it may change, as a .gitattributes does."""
    changes = {delta.path: delta.new and delta.new.blob for delta in deltas}
    reshaped = tuple({path[: path.rfind("/") + 1] for path in changes if is_context(path)})
    folders = {folder for path in changes for folder in folders_above(path)}
    before = {p: blob for p, blob in base.context.items() if p.rpartition("/")[0] in folders or p.startswith(reshaped)}
    roles = roles_of(db, repo, {path: blob for path, blob in (before | changes).items() if blob})
    found = {path: roles.surroundings_of(path) for path, blob in changes.items() if blob}
    if reshaped and not roles.agrees_with(earlier := roles_of(db, repo, before)):
        for path in (path for path in base.files if path.startswith(reshaped) and path not in changes):
            if (surroundings := roles.surroundings_of(path)) != earlier.surroundings_of(path):
                found[path] = surroundings
    return found
