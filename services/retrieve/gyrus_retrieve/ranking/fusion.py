"""Weighs the signals into the chance that each passage is evidence."""

from typing import NamedTuple

import numpy as np

from gyrus_retrieve.ranking.corpus import Corpus, Runs
from gyrus_retrieve.ranking.links import Links
from gyrus_retrieve.ranking.signals import Signals
from gyrus_retrieve.ranking.terms import Scores
from gyrus_retrieve.ranking.weights import FAINT_LINK, FILLER, NAMED, Weights

EXCERPT_CHARS = 100  # what any excerpt costs its reader beyond its code: its path, name and lines


class Fused(NamedTuple):
    chances: Scores  # they sum to 1
    direct: Scores  # the same before links
    lent: Scores  # by links


def fuse(corpus: Corpus, signals: Signals, weights: Weights) -> Fused:
    match = (
        weights.words * signals.words
        + weights.meaning * signals.meaning
        + weights.file_words * signals.file_words
        + weights.file_meaning * signals.file_meaning
    )
    odds = weights.clause * match + ((1 - weights.clause) * match[0] + _before_matching(corpus, signals, weights))
    odds += weights.symbol * (corpus.symbols.best(odds) - odds)
    odds[:, corpus.traits["filler"]] += FILLER
    # Each clause shares out the same amount, so one that matches strongly cannot take the others' room.
    direct = _shared_out(np.exp(odds - odds.max(axis=1, keepdims=True))).mean(axis=0)
    lent = _lent(direct, corpus.uses, corpus.symbols) + weights.mentions * _lent(direct, corpus.mentions, corpus.files)
    return Fused(_shared_out(direct * (1 + np.maximum(0, lent) / FAINT_LINK) ** weights.links), direct, lent)


def costs(corpus: Corpus) -> Scores:
    chars: Scores = corpus.traits["chars"].astype(np.float32)
    return chars + EXCERPT_CHARS


def _before_matching(corpus: Corpus, signals: Signals, weights: Weights) -> Scores:
    odds: Scores = (
        weights.role * signals.role
        + weights.code * corpus.traits["code"]
        + weights.body * corpus.traits["body"]
        + weights.size * np.log(costs(corpus))
        + np.float32(NAMED) * signals.named
    )
    return odds


def _lent(chances: Scores, links: Links, targets: Runs) -> Scores:
    """Both ways: to the symbols or files that a likely passage names, and to the passages that name a likely one."""
    onward = np.bincount(links.targets, chances[links.sources] * links.weights, len(chances)).astype(np.float32)
    back = np.bincount(links.sources, targets.total(chances)[links.targets] * links.weights, len(chances))
    return targets.total(onward) + back.astype(np.float32)


def _shared_out(amounts: Scores) -> Scores:
    shares: Scores = amounts / amounts.sum(axis=-1, keepdims=True)
    return shares
