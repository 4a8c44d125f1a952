"""Single files of a commit: from the search index if it has the commit, and otherwise from the stored pieces."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

from sqlalchemy import Connection, select

from gyrus_retrieve.caches import WorkerCache, key_for
from gyrus_retrieve.index.corpus import Corpus
from gyrus_shared.index.commits import Manifest, manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import Repo
from gyrus_shared.source.documents import Document
from gyrus_shared.tables.index import blobs

_manifests = WorkerCache[Manifest]("manifest", 200_000, len)  # files


class CommitFiles(Protocol):
    @property
    def manifest(self) -> Mapping[str, str]:
        """Every path, with its blob."""

    @property
    def paths(self) -> Sequence[str]:
        """Sorted."""

    def blob(self, path: str) -> str | None:
        """None if the commit has no such file."""

    def document(self, path: str) -> Document | None:
        """None also for a file that was skipped."""

    def why_skipped(self, path: str) -> str | None: ...


class IndexedFiles:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    @cached_property
    def manifest(self) -> Mapping[str, str]:
        return {path: self._corpus.info(file).blob for file, path in enumerate(self._corpus.paths)}

    @property
    def paths(self) -> Sequence[str]:
        return self._corpus.paths

    def blob(self, path: str) -> str | None:
        file = self._corpus.file(path)
        return None if file is None else self._corpus.info(file).blob

    def document(self, path: str) -> Document | None:
        file = self._corpus.file(path)
        return self._corpus.document(file) if file is not None and self._corpus.is_text(file) else None

    def why_skipped(self, path: str) -> str | None:
        file = self._corpus.file(path)
        return None if file is None else self._corpus.info(file).reason


class StoredFiles:
    def __init__(self, db: Connection, repo: Repo, commit: str) -> None:
        self._db, self._repo_id = db, repo.id
        self.manifest = _manifests.get_or_make(key_for(repo, commit), lambda: manifest_at(db, repo.id, commit))
        self._documents: dict[str, Document | None] = {}

    @property
    def paths(self) -> Sequence[str]:
        return sorted(self.manifest)

    def blob(self, path: str) -> str | None:
        return self.manifest.get(path)

    def document(self, path: str) -> Document | None:
        if path not in self._documents and (blob := self.blob(path)):
            self._documents[path] = next(iter(load_documents(self._db, self._repo_id, [(path, blob)])), None)
        return self._documents.get(path)

    def why_skipped(self, path: str) -> str | None:
        reason: str | None = self._db.scalar(
            select(blobs.c.reason).filter_by(repo_id=self._repo_id, key=self.blob(path))
        )
        return reason
