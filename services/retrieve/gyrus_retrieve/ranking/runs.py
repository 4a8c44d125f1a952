"""Consecutive passages that belong together: those of a file, or of a symbol."""

import numpy as np

from gyrus_shared.search.arrays import Indexes
from gyrus_shared.search.bm25 import Scores


class Runs:
    def __init__(self, labels: Indexes) -> None:
        """Neighbours with the same label are one run."""
        starts_run = np.ones(len(labels), np.bool_)
        starts_run[1:] = labels[1:] != labels[:-1]
        [self.firsts] = starts_run.nonzero()
        self.labels: Indexes = labels[self.firsts]  # by run
        self.lengths = np.diff(self.firsts, append=len(labels))

    def __len__(self) -> int:
        return len(self.firsts)

    def spread(self, by_run: np.ndarray) -> np.ndarray:
        """For each passage, its run's value."""
        return by_run.repeat(self.lengths, axis=-1)

    def best(self, scores: Scores) -> Scores:
        """For each passage, the highest score in its run."""
        return self.spread(np.maximum.reduceat(scores, self.firsts, axis=-1))

    def totals(self, scores: Scores) -> Scores:
        """By run."""
        totals: Scores = np.add.reduceat(scores, self.firsts, axis=-1)
        return totals
