"""BM25, as code, commits and notes are all scored by it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyrus_shared.search.arrays import Indexes
from gyrus_shared.search.postings import Matches

Scores = NDArray[np.float32]
Numbers = NDArray[np.number[Any]]

K1, B = 1.2, 0.75  # the usual constants


def rarity(holders: Numbers, texts: int) -> Scores:
    """The inverse document frequency of terms that so many of the texts hold."""
    rarities: Scores = np.log1p((texts - holders + 0.5) / (holders + 0.5)).astype(np.float32)
    return rarities


def rarities_in(matches: Matches, terms: int, texts: int) -> Scores:
    """The rarity of each term that was looked up."""
    return rarity(np.bincount(matches.terms, minlength=terms), texts)


def damping_of(lengths: Numbers, k1: float = K1, b: float = B) -> Scores:
    """BM25's length normalisation: for each text, the count at which a term earns half of its rarity."""
    mean = max(1.0, float(lengths.sum()) / max(1, len(lengths)))
    damping: Scores = lengths.astype(np.float32) * np.float32(k1 * b / mean) + np.float32(k1 * (1 - b))
    return damping


def gains(rarities: Scores, counts: Numbers, damping: Scores) -> Scores:
    """What a term adds to a text's score. With many repeats it nears the term's rarity."""
    repeats = counts.astype(np.float32)
    gained: Scores = rarities * repeats / (repeats + damping)
    return gained


def scores_of(matches: Matches, rarities: Scores, damping: Scores) -> Scores:
    """The BM25 score of each text."""
    gained = gains(rarities.take(matches.terms), matches.counts, damping.take(matches.texts))
    return np.bincount(matches.texts, gained, len(damping)).astype(np.float32)


def best_first(scores: Scores, limit: int) -> Indexes:
    """The places of the highest scores. Ties go to the earlier place, whichever way numpy partitions."""
    best = best_in_order(scores, limit)
    return best[np.argsort(-scores[best], kind="stable")]


def best_in_order(scores: Scores, limit: int) -> Indexes:
    """The places that `best_first` chooses, in ascending order."""
    if limit >= len(scores):
        return np.arange(len(scores))
    # Partitioning is slow. A sample's floor is no higher than the true one, and rules out most scores.
    sample = scores[:: math.isqrt(len(scores) // limit)]
    places = np.flatnonzero(scores >= np.partition(sample, -limit)[-limit])
    floor = np.partition(scores[places], -limit)[-limit]
    places = places[scores[places] >= floor]
    tied = np.flatnonzero(scores[places] == floor)
    return np.delete(places, tied[limit - (len(places) - len(tied)) :])
