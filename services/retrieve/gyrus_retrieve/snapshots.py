"""A repository's text at one commit. Commits share the files that they have in common."""

import sys
from collections.abc import Collection

from sqlalchemy import Connection

from gyrus_retrieve.cache import Key, cache, key_for
from gyrus_shared.index.commits import Manifest, manifest_at
from gyrus_shared.index.documents import Document, load_documents
from gyrus_shared.index.repos import Repo

# What Python spends on an entry beyond its text.
_PIECE_BYTES = 290
_PATH_BYTES = 260


def files_at(db: Connection, repo: Repo, commit: str) -> Manifest:
    key = key_for(repo, "manifest", commit)
    return cache().get_or_make(key, lambda: manifest_at(db, repo.id, commit), lambda files: len(files) * _PATH_BYTES)


def documents_at(db: Connection, repo: Repo, commit: str) -> list[Document]:
    """Every text file, by path."""
    return documents_of(db, repo, files_at(db, repo, commit).items())


def documents_of(db: Connection, repo: Repo, files: Collection[tuple[str, str]]) -> list[Document]:
    """The (path, blob key) pairs that hold text, in the order given."""
    found = dict(zip(files, cache().get_all(document_key(repo, *file) for file in files), strict=True))
    if missing := [file for file, document in found.items() if document is None]:
        loaded = {(document.path, document.blob): document for document in load_documents(db, repo.id, missing)}
        for file in missing:
            # False remembers a binary or skipped file, so that it is not asked for again.
            document = loaded.get(file, False)
            size = _size_of(document) if isinstance(document, Document) else 0
            found[file] = cache().put(document_key(repo, *file), document, size + _PATH_BYTES)
    return [document for document in found.values() if document]


def document_key(repo: Repo, path: str, blob: str) -> Key:
    return key_for(repo, "document", path, blob)


def _size_of(document: Document) -> int:
    return sum(sys.getsizeof(piece.text) + _PIECE_BYTES for piece in document.pieces)
