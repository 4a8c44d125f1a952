"""The scales of a repository's summary, on which ingest and retrieve must agree."""

import numpy as np

from gyrus_shared.embedders.model import Vectors, unit

FULL_WEIGHT = 10  # the highest weight of a term. With so few steps, a push changes few rows
WIDTH = 384  # of a file's vector, whatever its model, so that one index serves them all


def folded(vector: Vectors) -> Vectors:
    """A unit vector of WIDTH numbers. A longer one is cut into lengths that are added, which roughly keeps cosines."""
    return unit(np.pad(vector, (0, -len(vector) % WIDTH)).reshape(-1, WIDTH).sum(axis=0))
