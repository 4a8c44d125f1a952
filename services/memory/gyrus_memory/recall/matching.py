"""How well each note of an index matches a query: by its words, its meaning, its context and its date."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gyrus_memory.recall.index import NO_ROW, Index, Mask, Rows
from gyrus_memory.recall.query import Query
from gyrus_memory.recall.weights import Weights
from gyrus_shared.search.bm25 import Scores, damping_of, gains, rarity

UNSEEN_NOTES = 10  # added to the count, since among three notes no word would be rare
FAIR_MATCH = 0.25  # of the highest BM25 possible. Where even the best note is below it, words count for less
FULL_LENGTH = 40  # terms; a note gains nothing by being longer

# What a note borrows from those one and two places before it, and after it. An answer leans on its question.
FROM_BEFORE, FROM_AFTER = (0.8, 0.6), (0.6, 0.4)
# Their weights in the mean of a note's surroundings, in which its own is 1.
AROUND_BEFORE, AROUND_AFTER = (0.6, 0.3), (0.4, 0.2)

# A note is offered if it is near in meaning, holds enough of the query's words, or has some of each.
NEAR, FAINTLY_NEAR = 0.3, 0.15
ENOUGH_WORDS, ENOUGH_WORDS_ALONE, ENOUGH_IN_CONTEXT = 0.4, 0.2, 0.5
# It is relevant, and so reinforced, only on stronger evidence of its own.
VERY_NEAR, MOST_WORDS = 0.4, 0.5


@dataclass(frozen=True)
class Matches:
    """A value for each row of the index."""

    signals: dict[str, Scores]  # named as in `Weights`
    similarity: Scores  # of the note alone
    coverage: Scores  # the share of the query's words that the note itself holds, weighed by their rarity
    offered: Mask

    def merit(self, weights: Weights) -> Scores:
        merit = np.zeros_like(self.similarity)
        for name, signal in self.signals.items():
            merit += getattr(weights, name) * signal
        return merit

    def is_convincing(self, row: int) -> bool:
        return bool(self.similarity[row] >= VERY_NEAR or self.coverage[row] >= MOST_WORDS)

    def reasons(self, row: int) -> list[str]:
        found = {
            "words": self.coverage[row] > 0,
            "meaning": self.similarity[row] >= NEAR,
            "label": self.signals["label"][row] > 0,
            "date": "period" in self.signals and self.signals["period"][row] > 0.5,
        }
        return [reason for reason, holds in found.items() if holds]


class _WordScores(NamedTuple):
    bm25: Scores  # in which a note may borrow a term from its neighbours
    bm25_alone: Scores
    coverage: Scores
    context_coverage: Scores  # with its neighbours


def match(index: Index, visible: Mask, query: Query, context: float) -> Matches:
    """Every statistic is taken over the visible rows, so a hidden note changes no score."""
    words, own_words, coverage, context_coverage = _by_words(index, visible, query.terms, context)
    if query.vector is None:
        similarity = meaning = np.zeros_like(words)
        offered = coverage >= ENOUGH_WORDS_ALONE
    else:
        similarity = np.maximum(index.similarities(query.vector), 0) * visible
        meaning = (similarity + _in_context(index, similarity, context) * visible) / 2
        has_some = (similarity >= FAINTLY_NEAR) | (context_coverage >= ENOUGH_IN_CONTEXT)
        offered = (similarity >= NEAR) | (coverage >= ENOUGH_WORDS) | ((coverage > 0) & has_some)

    signals = {
        "words": words,
        "meaning": meaning,
        "surroundings": _averaged(index, similarity, context),
        "answer": context * (index["asks"] * own_words)[index["before"]],
        "label": _labelled(index, visible, query.terms),
        "substance": np.log1p(np.minimum(index["length"], FULL_LENGTH)) / math.log1p(FULL_LENGTH),
        "question": index["asks"].astype(np.float32),
    }
    if query.period:
        signals["period"] = query.period.nearness(index["written"]).astype(np.float32)
        within = query.period.holds(index["written"]) & visible
        if not (offered & within).any():  # the date is then all that there is to go by
            offered |= within
    if query.asks_when:
        signals["when"] = index["tells_when"].astype(np.float32)
    return Matches(signals, similarity, coverage, offered)


def best_rows(scores: Scores, among: Mask, limit: int) -> Rows:
    """The highest first. Ties go to the later row."""
    rows = np.flatnonzero(among)
    if len(rows) > limit:
        rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
    return rows[np.argsort(scores[rows], kind="stable")[::-1][:limit]]


def _by_words(index: Index, visible: Mask, terms: tuple[int, ...], context: float) -> _WordScores:
    bm25, alone, coverage, context_coverage = np.zeros((4, len(visible)), np.float32)
    notes, total = int(np.count_nonzero(visible)) + UNSEEN_NOTES, 1e-9
    damping = np.zeros_like(bm25)
    damping[visible] = damping_of(index["length"][visible])
    for term in terms:
        rows, counts = index.holders(term, visible)
        weight = rarity(np.array([max(1, len(rows))]), notes)
        total += weight.item()
        if not len(rows):
            continue
        own = gains(weight, counts, damping[rows])
        held = np.zeros_like(bm25)
        held[rows] = own
        for toward, shares in ((index["after"], FROM_BEFORE), (index["before"], FROM_AFTER)):
            borrowers = rows
            for share in shares:
                borrowers = toward[borrowers]
                held[borrowers] = np.maximum(held[borrowers], context * share * own)
        held[NO_ROW] = 0
        bm25 += held
        alone[rows] += own
        coverage[rows] += weight
        context_coverage += weight * (held > 0)
    best = max(float(bm25.max()), FAIR_MATCH * total)
    return _WordScores(bm25 / best, alone / best, coverage / total, context_coverage / total)


def _in_context(index: Index, scores: Scores, context: float) -> Scores:
    """Each note's score, or what it can borrow if that is more."""
    best = scores
    for toward, shares in ((index["before"], FROM_BEFORE), (index["after"], FROM_AFTER)):
        lent = scores
        for share in shares:
            lent = lent[toward]
            best = np.maximum(best, context * share * lent)
    return best


def _averaged(index: Index, scores: Scores, context: float) -> Scores:
    """The nearest note stands in for a missing one, so a note that was written alone keeps its score."""
    total, weight, rows = scores.copy(), 1.0, np.arange(len(scores))
    for links, shares in ((index["before"], AROUND_BEFORE), (index["after"], AROUND_AFTER)):
        toward, lent = np.where(links == NO_ROW, rows, links), scores
        for share in shares:
            lent = lent[toward]
            total += context * share * lent
            weight += context * share
    return total / weight


def _labelled(index: Index, visible: Mask, terms: tuple[int, ...]) -> Scores:
    labelled = np.zeros(len(visible), np.float32)
    labelled[index.labelled(terms, visible)] = 1
    return labelled
