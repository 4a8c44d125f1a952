"""How well each passage and each file matches a question's words."""

import math

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.ranking.query import Query
from gyrus_shared.search.arrays import Indexes
from gyrus_shared.search.bm25 import Scores, gains, rarities_in


class WordMatches:
    """The postings of a question's terms are read once, and serve each of its clauses."""

    def __init__(self, corpus: Corpus, query: Query) -> None:
        terms = query.parts[0].terms
        self._corpus, self._terms = corpus, terms
        self._matches = matches = corpus.find("terms", terms)
        self._rarities = rarities_in(matches, len(terms), len(corpus))
        self._gains = gains(self._rarities.take(matches.terms), matches.counts, corpus.damping.take(matches.texts))
        # A row for each part of the question, and a column for each term.
        self._in_part = np.array([_row(terms, part.terms, part.emphasis) for part in query.parts], np.float32)
        self._in_subject = np.array([_row(terms, part.subject, part.emphasis) for part in query.parts], np.float32)

        gained = self._gains * self._in_part[0].take(matches.terms) if query.parts[0].emphasis else self._gains
        self.whole: Scores = np.bincount(matches.texts, gained, len(corpus)).astype(np.float32)
        self.files = self._of_files()
        # By term, from 0 to about 1.
        self.rarities = dict(zip(terms, (self._rarities / math.log(2 + len(corpus))).tolist(), strict=True))

    def subject_rarities(self) -> dict[int, float]:
        """Of the question's telling terms."""
        rarities = (self._rarities * self._in_subject[0]).tolist()
        return {term: rarity for term, rarity in zip(self._terms, rarities, strict=True) if rarity}

    def subject_terms_known(self) -> int:
        """How many of the question's telling terms occur anywhere."""
        return int(
            np.count_nonzero(np.bincount(self._matches.terms, minlength=len(self._rarities)) * self._in_subject[0])
        )

    def of_passages(self, passages: Indexes) -> tuple[Scores, Scores]:
        """A row of scores for each part; and the share of the subject that each spells, rare words counting more."""
        places = np.full(len(self._corpus), -1, np.int32)
        places[passages] = np.arange(len(passages))
        texts = places.take(self._matches.texts)
        [rows] = (texts >= 0).nonzero()
        texts, terms, gained = texts[rows], self._matches.terms[rows], self._gains[rows]
        scores = [np.bincount(texts, gained * in_part[terms], len(passages)) for in_part in self._in_part]
        telling = self._rarities * self._in_subject[0]
        coverage = np.bincount(texts, telling[terms], len(passages)) / (telling.sum() + 1e-9)
        return np.array(scores, np.float32), coverage.astype(np.float32)

    def _of_files(self) -> Scores:
        """A row for each part, by its subject alone."""
        corpus, matches = self._corpus, self._matches
        [rows] = self._in_subject.any(axis=0).take(matches.terms).nonzero()
        terms, files = matches.terms[rows], corpus.file_of.take(matches.texts[rows])
        starts_run = np.ones(len(rows), np.bool_)
        starts_run[1:] = (files[1:] != files[:-1]) | (terms[1:] != terms[:-1])
        [firsts] = starts_run.nonzero()
        terms, files = terms[firsts], files[firsts]
        totals = np.add.reduceat(matches.counts[rows], firsts, dtype=np.int32)
        gained = gains(self._rarities[terms], totals, corpus.file_damping[files])
        scores = [np.bincount(files, gained * in_subject[terms], len(corpus.paths)) for in_subject in self._in_subject]
        return np.array(scores, np.float32)


def _row(terms: list[int], wanted: list[int], emphasis: dict[int, float]) -> list[float]:
    weights = dict.fromkeys(wanted, 1.0) | emphasis
    return [weights.get(term, 0) for term in terms]
