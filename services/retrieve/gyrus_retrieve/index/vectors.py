"""The vectors of a commit's passages. They are scanned exactly, so no filter can hide a neighbour."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gyrus_retrieve.index.corpus import Corpus, Numbers
from gyrus_shared.embedders.calibration import Calibration
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.embedders.spaces import StoredSpace
from gyrus_shared.search.arrays import Indexes
from gyrus_shared.search.bm25 import Scores
from gyrus_shared.search.vectors import SUM_UNIT, SegmentVectors, products, quantised, sum_of

FEW_PASSAGES = 50  # the mean of so few says more about them than about their repository, so it counts half
COPIED_SHARE = 1 / 3  # where less of a segment is live, copying those rows out is quicker than scanning them all


class QuestionVector(NamedTuple):
    stored: StoredSpace
    vector: Vectors


class _Layer(NamedTuple):
    vectors: SegmentVectors
    rows: Indexes | None  # those that are live; None for all

    def products(self, columns: NDArray[np.int8]) -> NDArray[np.int32]:
        matrix = self.vectors.matrix
        if self.rows is None:
            return products(matrix, columns)
        if len(self.rows) < COPIED_SHARE * len(matrix):
            return products(matrix.take(self.rows, axis=0), columns)
        return products(matrix, columns).take(self.rows, axis=0)

    def total(self) -> NDArray[np.int64]:
        vectors = self.vectors
        if self.rows is None:
            return vectors.total
        if 2 * len(self.rows) < len(vectors.matrix):
            return sum_of(vectors.matrix[self.rows], vectors.scales[self.rows])
        dead = np.delete(np.arange(len(vectors.matrix)), self.rows)
        return vectors.total - sum_of(vectors.matrix[dead], vectors.scales[dead])


class CorpusVectors:
    def __init__(
        self, corpus: Corpus, by_layer: Sequence[SegmentVectors | None], calibration: Calibration | None
    ) -> None:
        self._calibration, self._layers = calibration, list[_Layer]()
        passages, scales = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)]
        for vectors, numbers in zip(by_layer, corpus.passage_numbers, strict=True):
            if vectors and len(rows := np.flatnonzero(numbers[vectors.passages] >= 0).astype(np.int32)):
                self._layers.append(_Layer(vectors, rows if len(rows) < len(vectors.passages) else None))
                passages.append(numbers[vectors.passages[rows]])
                scales.append(vectors.scales[rows])
        self.passages: Numbers = np.concatenate(passages)  # those that have a vector. A file's lie together, rising
        self._scales = np.concatenate(scales)
        if self._layers:
            total = np.sum([layer.total() for layer in self._layers], axis=0)
            self._centre = (total / (SUM_UNIT * (len(self.passages) + FEW_PASSAGES))).astype(np.float32)
            self._to_centre = self._products(self._centre[None])[0]
            squares = 1 - 2 * self._to_centre + self._centre @ self._centre
            self._distances = np.sqrt(np.maximum(np.float32(1e-6), squares))

    def __len__(self) -> int:
        return len(self.passages)

    @property
    def nbytes(self) -> int:
        """Five arrays have an entry for each vector."""
        return 5 * self.passages.nbytes

    def cosines(self, questions: Vectors) -> tuple[Scores, Scores]:
        """A row for each question: as they are, and as seen from the repository's mean.

        The latter leaves out what all its passages have in common, which is most of what a question shares with them.
        """
        plain, offsets = self._products(questions), questions - self._centre
        centred = plain - self._to_centre
        centred -= (offsets @ self._centre)[:, None]
        centred /= self._distances
        centred /= np.maximum(1e-3, np.linalg.norm(offsets, axis=1))[:, None]
        return self._calibration.cosines(plain, centred) if self._calibration else (plain, centred)

    def _products(self, vectors: Vectors) -> Scores:
        columns, scales = quantised(vectors)
        exact = np.concatenate([layer.products(columns) for layer in self._layers])
        scaled: Scores = exact.T.astype(np.float32, order="C")
        scaled *= self._scales
        scaled *= scales[:, None]
        return scaled
