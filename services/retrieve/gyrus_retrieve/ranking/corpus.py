"""A commit's passages, laid out as arrays so that a question scores them all at once."""

import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import takewhile

import numpy as np
from sqlalchemy import Connection

from gyrus_retrieve.cache import Key, cache, key_for
from gyrus_retrieve.ranking.analysis import TRAITS, Analysis, analyse, last_name
from gyrus_retrieve.ranking.links import Links, file_mentions, name_uses
from gyrus_retrieve.ranking.terms import Indexes, Postings, Rows, Scores, hashed
from gyrus_retrieve.ranking.weights import ROLE_PRIORS
from gyrus_retrieve.snapshots import document_key, documents_at, documents_of, files_at
from gyrus_shared.index.documents import Document
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.roles import roles_among
from gyrus_shared.source.roles import Role

ROLES = list(Role)
_PASSAGE_BYTES, _FILE_BYTES = 70, 400  # the arrays and lists below, beyond rows and links

# Analysis holds the interpreter's lock. Many commits at once would all end as late as the last, and slow all else.
LONG_LOAD_FILES = 100
_LONG_LOADS = threading.Semaphore(2)


class Runs:
    """Consecutive passages that belong together: those of a file, or of a symbol."""

    def __init__(self, starts_run: np.ndarray) -> None:
        self.firsts = np.flatnonzero(starts_run)
        self.of: Indexes = np.cumsum(starts_run, dtype=np.int32) - 1  # each passage's run

    def best(self, scores: Scores) -> Scores:
        """For each passage, the highest score in its run."""
        return np.take(np.maximum.reduceat(scores, self.firsts, axis=-1), self.of, axis=-1)

    def total(self, scores: Scores) -> Scores:
        return np.take(np.add.reduceat(scores, self.firsts, axis=-1), self.of, axis=-1)


class Corpus:
    """Passages are in order of path and line. A file without any is left out."""

    def __init__(self, commit: str, documents: Sequence[Document], analyses: Sequence[Analysis]) -> None:
        self.commit, self.documents = commit, documents
        self.passages = [passage for analysis in analyses for passage in analysis.passages]
        self.traits = np.concatenate([np.zeros(0, TRAITS), *(analysis.traits for analysis in analyses)])
        self._firsts = np.cumsum([0, *(len(analysis.passages) for analysis in analyses)], dtype=np.int32)
        self.files = Runs(np.isin(np.arange(len(self.passages)), self._firsts))
        self.symbols = Runs(~self.traits["continues"])
        self.roles = np.array([ROLES.index(analysis.role) for analysis in analyses], np.int8)[self.files.of]
        self.priors: Scores = np.array([ROLE_PRIORS[role] for role in ROLES], np.float32)[self.roles]
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for file, document in enumerate(documents):
            self._by_name[document.path.rpartition("/")[2]].append(file)

        def joined(field: str) -> Rows:
            return Rows.joined([getattr(analysis, field) for analysis in analyses], self._firsts)

        self.postings = Postings(joined("terms"), self.traits["length"], self.files.of)
        self.defined = joined("defined").by_hash()
        self.uses: Links = name_uses(joined("used"), self.defined, self.symbols.of, self.traits["linkable"])
        self.mentions: Links = file_mentions(joined("mentioned"), self._by_name, self._firsts, self.files.of)
        self.nbytes = (
            sum(part.nbytes for part in (self.postings.rows, self.defined, self.uses, self.mentions))
            + _PASSAGE_BYTES * len(self.passages)
            + _FILE_BYTES * len(documents)
        )

    def span(self, file: int) -> slice:
        return slice(self._firsts[file], self._firsts[file + 1])

    def role(self, file: int) -> Role:
        return ROLES[int(self.roles[self._firsts[file]])]

    def role_prior(self, file: int) -> float:
        return float(self.priors[self._firsts[file]])

    def definers(self, name: str) -> Indexes:
        """The passages in which a symbol with that unqualified name starts."""
        return self.defined.passages[self.defined.span(hashed(name))]

    def definitions(self, name: str) -> list[tuple[int, int]]:
        """The same as a file, and the index of the symbol's head among that file's pieces."""
        found = []
        for index in self.definers(name).tolist():
            file, passage = int(self.files.of[index]), self.passages[index]
            starts, pieces = self.documents[file].starts, self.documents[file].pieces
            within = range(bisect_right(starts, passage.line) - 1, bisect_right(starts, passage.end_line))
            found += [(file, place) for place in within if pieces[place].head and last_name(pieces[place]) == name]
        return found

    def files_ending(self, path: str) -> list[int]:
        tail = f"/{path.removeprefix('./')}"
        return [file for file in self.files_like(path) if f"/{self.documents[file].path}".endswith(tail)]

    def files_like(self, path: str) -> list[int]:
        """The files of that name, first those whose folders agree best."""

        def agreement(file: int) -> tuple[int, float, int]:
            ours = self.documents[file].path.split("/")
            pairs = zip(reversed(path.split("/")), reversed(ours), strict=False)
            return -sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)), -self.role_prior(file), len(ours)

        return sorted(self._by_name.get(path.rpartition("/")[2], ()), key=agreement)


def corpus_at(db: Connection, repo: Repo, commit: str) -> Corpus:
    def make() -> Corpus:
        documents = documents_at(db, repo, commit)
        roles = roles_among(files_at(db, repo, commit).items(), lambda context: documents_of(db, repo, context))
        analysed = zip(
            documents, _analyses(repo, [(each, roles.of(each.path, each.text)) for each in documents]), strict=True
        )
        kept = [(document, analysis) for document, analysis in analysed if analysis.passages]
        return Corpus(commit, [document for document, _ in kept], [analysis for _, analysis in kept])

    def parts(corpus: Corpus) -> list[Key]:
        return [
            key
            for file, each in enumerate(corpus.documents)
            for key in (_analysis_key(repo, each, corpus.role(file)), document_key(repo, each.path, each.blob))
        ]

    return cache().get_or_make(key_for(repo, "corpus", commit), make, lambda corpus: corpus.nbytes, parts)


def _analyses(repo: Repo, files: list[tuple[Document, Role]]) -> list[Analysis]:
    known = cache().get_all(_analysis_key(repo, *file) for file in files)
    with _LONG_LOADS if known.count(None) > LONG_LOAD_FILES else nullcontext():
        return [analysis or _analysis(repo, *file) for file, analysis in zip(files, known, strict=True)]


def _analysis(repo: Repo, document: Document, role: Role) -> Analysis:
    parts = [document_key(repo, document.path, document.blob)]  # its passages point into the document's pieces
    key = _analysis_key(repo, document, role)
    return cache().get_or_make(key, lambda: analyse(document, role), lambda made: made.nbytes, lambda _: parts)


def _analysis_key(repo: Repo, document: Document, role: Role) -> Key:
    return key_for(repo, "analysis", document.path, document.blob, role)
