"""Vectors as Postgres's `halfvec_send` gives them: two 16-bit header fields, and then the numbers."""

import numpy as np

from gyrus_shared.embedders.model import Vectors


def vector_of(halfvec: bytes) -> Vectors:
    return np.frombuffer(halfvec, ">f2", offset=4).astype(np.float32)


def matrix_of(halfvecs: bytes, count: int) -> Vectors:
    """Decodes that many vectors, stored end to end, into a matrix."""
    return np.frombuffer(halfvecs, ">f2").reshape(count, -1)[:, 2:].astype(np.float32)
