"""One score per passage, from its words, its meaning and what its file is for."""

from typing import NamedTuple

import numpy as np

from gyrus_retrieve.ranking.corpus import Corpus
from gyrus_retrieve.ranking.terms import Scores
from gyrus_retrieve.ranking.vectors import PassageVectors
from gyrus_shared.embedder import Vectors
from gyrus_shared.roles import Role

ROLE_WEIGHTS = {
    Role.SOURCE: 1.0,
    Role.BUILD: 0.85,
    Role.DOCS: 0.7,
    Role.TEST: 0.65,
    Role.EXAMPLE: 0.65,
    Role.VENDORED: 0.65,
    Role.CHANGELOG: 0.55,
    Role.DATA: 0.5,
    Role.TRANSLATION: 0.35,
    Role.GENERATED: 0.35,
}
FILE_SHARE = 0.2  # an answer tends to lie in a few files, so a file's best passage lifts its others
UNRELATED_COSINE = 0.15


class Ranking(NamedTuple):
    scores: Scores
    words: Scores
    meaning: Scores


def rank(corpus: Corpus, question: str, vectors: PassageVectors, question_vector: Vectors | None) -> Ranking:
    words = _scaled(corpus.postings.bm25(question))
    meaning = np.zeros_like(words)
    scores = words.copy()
    if question_vector is not None:
        meaning[vectors.passages] = _scaled(np.maximum(0, vectors.matrix @ question_vector - UNRELATED_COSINE))
        scores *= 0.8
        scores[vectors.passages] = (words + meaning)[vectors.passages] / 2
    scores *= np.array([ROLE_WEIGHTS[role] for role in corpus.roles], np.float32)[corpus.files]

    best_in_file = np.zeros(len(corpus.documents), np.float32)
    np.maximum.at(best_in_file, corpus.files, scores)
    shared = (1 - FILE_SHARE) * scores + FILE_SHARE * best_in_file[corpus.files]
    return Ranking(np.where(scores > 0, shared, 0), words, meaning)


def _scaled(scores: Scores) -> Scores:
    return scores / max(float(scores.max(initial=0)), 1e-9)
