"""What is measured of each passage for one question, before anything is weighed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gyrus_retrieve.ranking.corpus import ROLES, Corpus
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.terms import Scores
from gyrus_retrieve.ranking.vectors import PassageVectors
from gyrus_retrieve.ranking.weights import ASKED_ROLE_PRIOR, COSINE_PER_WORDS, ROLE_PRIORS


@dataclass(frozen=True)
class Signals:
    # A row for each part of the question, and a column for each passage.
    words: Scores
    meaning: Scores
    file_words: Scores
    file_meaning: Scores
    # One value for each passage. The last two mean the same in any repository.
    role: Scores
    named: NDArray[np.bool_]
    coverage: Scores  # the share of the question's subject that it spells, rare words counting more
    cosine: Scores  # 0 without a vector


def measure(corpus: Corpus, vectors: PassageVectors, query: Query) -> Signals:
    words = _scaled(corpus.postings.bm25([part.terms for part in query.parts]))
    meaning, cosine = COSINE_PER_WORDS * words, np.zeros_like(words[0])
    if query.vectors is not None and len(vectors.passages):
        plain, centred = vectors.cosines(query.vectors)
        cosine[vectors.passages] = plain[0]
        meaning += _mean_of_file(corpus, vectors, centred)
        meaning[:, vectors.passages] = centred
    return Signals(
        words=words,
        meaning=meaning,
        file_words=_scaled(corpus.postings.bm25_of_files([part.subject for part in query.parts])),
        file_meaning=corpus.files.best(meaning),
        role=_role_priors(query)[corpus.roles],
        named=_named(corpus, query),
        coverage=_coverage(corpus, query),
        cosine=cosine,
    )


def _scaled(scores: Scores) -> Scores:
    scaled: Scores = scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9)
    return scaled


def _mean_of_file(corpus: Corpus, vectors: PassageVectors, cosines: Scores) -> Scores:
    files, count = corpus.files.of[vectors.passages], len(corpus.documents)
    totals = np.stack([np.bincount(files, row, count) for row in cosines])
    means = totals / np.maximum(1, np.bincount(files, minlength=count))
    return np.take(means.astype(np.float32), corpus.files.of, axis=1)


def _role_priors(query: Query) -> Scores:
    """One sign that the question is about a kind of file lifts it level with source, and both lift it above."""
    priors = [
        np.interp(query.roles.get(role, 0), (0, 1, 2), (ROLE_PRIORS[role], 0, ASKED_ROLE_PRIOR)) for role in ROLES
    ]
    return np.array(priors, np.float32)


def _named(corpus: Corpus, query: Query) -> NDArray[np.bool_]:
    named = np.zeros(len(corpus.passages), np.bool_)
    for name in query.names:
        files = corpus.files_ending(name)
        for file in files:
            named[corpus.span(file)] = True
        named[corpus.definers(name.rpartition(".")[2])] |= not files
    return named[corpus.symbols.firsts][corpus.symbols.of]


def _coverage(corpus: Corpus, query: Query) -> Scores:
    covered, whole = np.zeros(len(corpus.passages), np.float32), 1e-9
    for term in query.parts[0].subject:
        whole += (rarity := corpus.postings.rarity(term))
        covered[corpus.postings.holders(term)] += rarity
    return covered / whole
