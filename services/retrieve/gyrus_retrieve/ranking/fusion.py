"""Weighs the signals into the chance that each passage is evidence."""

from typing import NamedTuple

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.ranking.clues import clues_of
from gyrus_retrieve.ranking.links import Links, file_mentions, name_uses
from gyrus_retrieve.ranking.locating import chances_of_change
from gyrus_retrieve.ranking.signals import Signals, Survey
from gyrus_retrieve.ranking.weights import FAINT_LINK, FILLER, LIKELY, NAMED, Weights
from gyrus_shared.search.arrays import Indexes
from gyrus_shared.search.bm25 import Scores, best_in_order
from gyrus_shared.search.segment import WHOLE


class Fused(NamedTuple):
    chances: Scores  # they sum to 1
    direct: Scores  # the same before links
    lent: Scores  # by links
    uses: Links
    mentions: Links


def shortlist(survey: Survey, weights: Weights, size: int) -> Indexes:
    """The passages that are likeliest by the signals that cost least."""
    corpus = survey.corpus
    by_file = weights.file_words * survey.file_words[0] + weights.role * survey.file_roles
    odds = by_file.take(corpus.file_of)
    odds += weights.words * survey.words
    odds += (weights.meaning + weights.file_meaning) * survey.meaning
    odds += _by_traits(corpus.traits, weights)
    odds[survey.named] += NAMED
    return best_in_order(odds, size)


def fuse(corpus: Corpus, signals: Signals, weights: Weights) -> Fused:
    match = (
        weights.words * signals.words
        + weights.meaning * signals.meaning
        + weights.file_words * signals.file_words
        + weights.file_meaning * signals.file_meaning
    )
    before_matching = (
        weights.role * signals.role
        + _by_traits(signals.traits, weights)
        + weights.size * np.log(signals.costs)
        + np.float32(NAMED) * signals.named
    )
    odds = weights.clause * match + ((1 - weights.clause) * match[0] + before_matching)
    odds += weights.symbol * (signals.symbols.best(odds) - odds)
    odds[:, signals.traits["filler"]] += FILLER
    # Each clause shares out the same amount, so one that matches strongly cannot take the others' room.
    direct = _shared_out(np.exp(odds - odds.max(axis=1, keepdims=True))).mean(axis=0)
    uses, mentions = name_uses(corpus, signals), file_mentions(corpus, signals)
    lent = uses.lent(direct) + weights.mentions * mentions.lent(direct)
    if signals.report:
        chances = chances_of_change(signals, clues_of(corpus, signals, signals.report, lent), weights.reports)
    else:
        linked = _shared_out(direct * (1 + np.maximum(0, lent) / FAINT_LINK) ** weights.links)
        chances = _revised(corpus, signals, weights, linked, uses)
    return Fused(chances, direct, lent, uses, mentions)


def _revised(corpus: Corpus, signals: Signals, weights: Weights, chances: Scores, uses: Links) -> Scores:
    """By what a passage does, once it is known how well it matches."""
    match = weights.words * signals.words[0] + weights.meaning * signals.meaning[0]
    file_sizes = signals.files.spread(corpus.firsts[signals.files.labels + 1] - corpus.firsts[signals.files.labels])
    odds = (
        weights.sharpness * np.log(chances + np.float32(1e-30))
        + weights.saturation * np.log1p(chances / LIKELY)
        + weights.callees * signals.symbols.best(uses.mean_of_targets(match - match.mean()))
        + weights.branches * np.log1p(corpus.branches[signals.passages], dtype=np.float32)
        + weights.logging * np.log1p(corpus.logging[signals.passages], dtype=np.float32)
        + weights.file_size * np.log(file_sizes, dtype=np.float32)
        + weights.final_size * np.log(signals.costs)
    )
    return _shared_out(np.exp(odds - odds.max()))


def _by_traits(traits: np.ndarray, weights: Weights) -> Scores:
    odds: Scores = np.float32(weights.code / WHOLE) * traits["code"] + np.float32(weights.body / WHOLE) * traits["body"]
    return odds


def _shared_out(amounts: Scores) -> Scores:
    shares: Scores = amounts / amounts.sum(axis=-1, keepdims=True)
    return shares
