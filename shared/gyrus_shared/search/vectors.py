"""A segment's vectors in one space, at a byte for each number.

Products of integers are exact, so a cosine does not depend on which other vectors were scanned with it.
"""

from dataclasses import dataclass

import numkong
import numpy as np
from numpy.typing import NDArray

from gyrus_shared.embedders.model import Vectors

Quantised = NDArray[np.int8]


@dataclass(frozen=True)
class SegmentVectors:
    passages: NDArray[np.int32]  # those that have a vector, rising
    matrix: Quantised  # a row for each
    scales: NDArray[np.float32]  # what makes each row a unit vector
    total: NDArray[np.int64]  # of all rows

    @classmethod
    def of(cls, passages: NDArray[np.int32], vectors: Vectors) -> "SegmentVectors":
        matrix, scales = quantised(vectors)
        return cls(passages, matrix, scales, sum_of(matrix, scales))


SUM_UNIT = 2**20  # sums of vectors are integers in these parts of 1, so that the order of adding does not matter


def quantised(vectors: Vectors) -> tuple[Quantised, NDArray[np.float32]]:
    """The rows as bytes, and the scales that give them back their lengths."""
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
    matrix = np.rint(vectors * (127 / largest)).astype(np.int8)
    lengths = np.sqrt(np.square(matrix, dtype=np.int32).sum(axis=1).clip(min=1))
    return matrix, (np.linalg.norm(vectors, axis=1) / lengths).astype(np.float32)


def sum_of(matrix: Quantised, scales: NDArray[np.float32]) -> NDArray[np.int64]:
    weights = np.rint(scales * SUM_UNIT).astype(np.int64)
    total: NDArray[np.int64] = np.einsum("i,ij->j", weights, matrix)
    return total


def products(matrix: Quantised, columns: Quantised) -> NDArray[np.int32]:
    """A row for each of `matrix`, with its dot product with each row of `columns`."""
    if not len(matrix):
        return np.zeros((0, len(columns)), np.int32)
    return np.asarray(numkong.dots_packed(matrix, numkong.dots_pack(columns, dtype="int8")))
