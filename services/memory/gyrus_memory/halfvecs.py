"""Vectors as Postgres sends them."""

import numpy as np

from gyrus_shared.embedders.model import Vectors


def vector_of(halfvec: bytes) -> Vectors:
    """Of a `halfvec_send` value: two 16-bit header fields, and then its numbers."""
    return np.frombuffer(halfvec, ">f2", offset=4).astype(np.float32)
