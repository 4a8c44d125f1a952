"""A commit's passages, laid out as arrays so that a question scores them all at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from gyrus_retrieve.cache import cache, key_for
from gyrus_retrieve.ranking.terms import Postings, TermCounts, count_terms
from gyrus_retrieve.snapshots import documents_at
from gyrus_shared.index.documents import Document
from gyrus_shared.index.passages import Passage, passages_of
from gyrus_shared.index.repos import Repo
from gyrus_shared.roles import Role, role_of


@dataclass(frozen=True)
class Corpus:
    repo: Repo
    commit: str
    documents: list[Document]
    passages: list[Passage]  # by file, then by line
    files: NDArray[np.int64]  # each passage's index in `documents`
    roles: list[Role]  # of each document
    postings: Postings


def corpus_at(db: Connection, repo: Repo, commit: str) -> Corpus:
    return cache().get_or_make(key_for(repo, "corpus", commit), lambda: _build(db, repo, commit), _size)


def _build(db: Connection, repo: Repo, commit: str) -> Corpus:
    documents = documents_at(db, repo, commit)
    analysed = [_analyse(repo, document) for document in documents]
    return Corpus(
        repo,
        commit,
        documents,
        passages=[passage for passages, _ in analysed for passage in passages],
        files=np.repeat(np.arange(len(documents)), [len(passages) for passages, _ in analysed]),
        roles=[role_of(document.path) for document in documents],
        postings=Postings.of([counts for _, counts in analysed]),
    )


def _analyse(repo: Repo, document: Document) -> tuple[list[Passage], TermCounts]:
    def make() -> tuple[list[Passage], TermCounts]:
        passages = list(passages_of(document))
        return passages, count_terms(passages)

    key = key_for(repo, "passages", document.path, document.blob)
    return cache().get_or_make(key, make, lambda made: _text_size(made[0]) + made[1].nbytes)


def _size(corpus: Corpus) -> int:
    # It keeps its passages and documents alive even if their own entries are dropped.
    return 2 * _text_size(corpus.passages) + corpus.postings.nbytes


def _text_size(passages: list[Passage]) -> int:
    return sum(len(passage.text) + 200 for passage in passages)
