"""Weighs a report's clues into the chance that each passage must change: first which file, then where in it."""

import numpy as np

from gyrus_retrieve.ranking.candidates import EXCERPT_CHARS
from gyrus_retrieve.ranking.clues import Clues
from gyrus_retrieve.ranking.signals import Signals
from gyrus_retrieve.ranking.weights import ReportWeights
from gyrus_shared.search.bm25 import Scores, best_first

SHOWN_FILES, SHOWN_WITHIN = 5, 8000  # each of the likeliest files has a passage among about so many characters
JUST_AHEAD = 1.01


def chances_of_change(signals: Signals, clues: Clues, weights: ReportWeights) -> Scores:
    files = signals.files
    within, by_file = within_files(signals, clues, weights.passages)
    odds = _weighed(by_file, weights.files)
    file_chances = np.exp(odds - odds.max())
    chances = _in_order_of_files(signals, within * files.spread(file_chances), file_chances)
    shares: Scores = chances / chances.sum()
    return shares


def within_files(signals: Signals, clues: Clues, weights: dict[str, float]) -> tuple[Scores, dict[str, Scores]]:
    """Each passage's share of its file's chance; and the files' clues, with one more for their best passage."""
    files, amounts = signals.files, np.exp(_weighed(clues.passages, weights))
    best = np.maximum.reduceat(amounts / signals.costs, files.firsts)
    return amounts / files.spread(files.totals(amounts)), clues.files | {"best_passage": np.log(best)}


def _weighed(clues: dict[str, Scores], weights: dict[str, float]) -> Scores:
    odds: Scores = np.sum([weight * clues[name] for name, weight in weights.items()], axis=0, dtype=np.float32)
    return odds


def _in_order_of_files(signals: Signals, chances: Scores, file_chances: Scores) -> Scores:
    """A long file's chance is spread thin, so its best passage is lifted ahead of those of less likely files."""
    files, worth = signals.files, chances / signals.costs
    likeliest = best_first(file_chances, SHOWN_FILES)
    order = best_first(worth, SHOWN_WITHIN // EXCERPT_CHARS)
    later = order[np.cumsum(signals.costs[order]) > SHOWN_WITHIN]
    to_beat = np.delete(files.best(worth)[files.firsts], likeliest).max(initial=worth[later].max(initial=0))
    for first, length in zip(files.firsts[likeliest][::-1], files.lengths[likeliest][::-1], strict=True):
        best = first + worth[first : first + length].argmax()
        worth[best] = to_beat = max(worth[best], JUST_AHEAD * to_beat)
    return worth * signals.costs
